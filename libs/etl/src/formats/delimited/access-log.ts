/** Web servers' access logs, in the Common and the Combined Log Format. */

const QUOTED = '"([^"\\\\]*(?:\\\\.[^"\\\\]*)*)"';
const TIME = '\\[(\\d\\d/\\w{3}/\\d{4}:[\\d:.]+ [+-]\\d{4})\\]';
const LINE = new RegExp(
  `^(?:(\\S+:\\d+) )?((?:[^\\s,]+, )*\\S+) (\\S+) ([^[]+|\\S+) ${TIME} ${QUOTED} (\\d{3}|-) (\\d+|-)` +
    `(?: ${QUOTED} ${QUOTED})?(?: (.*))?$`,
);
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** The fields before the time are short, which keeps the search for them short on any line. */
const START = /^\S+ .{3,500}? \[\d\d\//;

const fieldsOf = (line: string) => (START.test(line) ? LINE.exec(line) : null);

/** `10/Oct/2000:13:55:36 -0700` in ISO 8601. */
function isoTime(time: string): string {
  const month = String(MONTHS.indexOf(time.slice(3, 6)) + 1).padStart(2, '0');
  return `${time.slice(7, 11)}-${month}-${time.slice(0, 2)}T${time.slice(12).replace(' ', '')}`;
}

/** A line's cells in the order of its columns, or undefined if it is not of such a log. */
export function accessLogCells(line: string): string[] | undefined {
  const fields = fieldsOf(line)?.map((field: string | undefined) =>
    field === undefined || field === '-' ? '' : field.replace(/\\(["\\])/g, '$1'),
  );
  if (!fields) return undefined;
  const [, host, client, identity, user, time = '', request = '', ...rest] = fields;
  const [status, bytes, referrer, agent, extra] = rest;
  // What a client sends need not be a request at all.
  const [, method, path, protocol] = /^([A-Z-]+) (\S.*?)(?: (HTTP\/[\d.]+))?$/.exec(request) ?? [];
  const cells = [client, identity, user, isoTime(time), request, method, path, protocol];
  cells.push(status, bytes, referrer, agent, host, extra);
  return cells.map((cell) => cell ?? '');
}
