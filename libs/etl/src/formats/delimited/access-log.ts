/** Web servers' access logs, in the Common and the Combined Log Format. */
import { LIMITS, overLimit } from '../../limits.js';
import type { TextRecord } from '../batch.js';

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

/** Whether a line is one of such a log. */
export const isAccessLogLine = (line: string): boolean => fieldsOf(line) !== null;

/** `10/Oct/2000:13:55:36 -0700` in ISO 8601. */
function isoTime(time: string): string {
  const month = String(MONTHS.indexOf(time.slice(3, 6)) + 1).padStart(2, '0');
  return `${time.slice(7, 11)}-${month}-${time.slice(0, 2)}T${time.slice(12).replace(' ', '')}`;
}

function recordOf(raw: string, line: number): TextRecord {
  const fields = fieldsOf(raw)?.map((field: string | undefined) =>
    field === undefined || field === '-' ? '' : field.replace(/\\(["\\])/g, '$1'),
  );
  if (!fields) return { line, raw, cells: [], fault: 'this is not a line of an access log' };
  const [, host, client, identity, user, time = '', request = '', ...rest] = fields;
  const [status, bytes, referrer, agent, extra] = rest;
  // What a client sends need not be a request at all.
  const [, method, path, protocol] = /^([A-Z-]+) (\S.*?)(?: (HTTP\/[\d.]+))?$/.exec(request) ?? [];
  const cells = [client, identity, user, isoTime(time), request, method, path, protocol];
  cells.push(status, bytes, referrer, agent, host, extra);
  return { line, raw, cells: cells.map((cell) => cell ?? '') };
}

/** Yields a log's lines in batches, with cells in the order of `ACCESS_LOG_COLUMNS`. */
export async function* readAccessLog(
  chunks: AsyncIterable<string>,
  file: string,
): AsyncGenerator<TextRecord[]> {
  let rest = '';
  let line = 0;
  const recordsOf = (lines: readonly string[]) =>
    lines.flatMap((raw) => {
      line++;
      if (raw.length > LIMITS.rowLength) throw overLimit('rowLength', file, line);
      return raw.trim() === '' ? [] : recordOf(raw.trimEnd(), line);
    });
  for await (const chunk of chunks) {
    const lines = (rest + chunk).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop() ?? '';
    yield recordsOf(lines);
    if (rest.length > LIMITS.rowLength) throw overLimit('rowLength', file, line + 1);
  }
  yield recordsOf([rest]);
}
