/** The access logs of AWS's Application and Classic load balancers. */
import { LOG_COLUMNS } from '../../source/log-columns.js';

const QUOTED = '"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"';
const TIME = '\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z';
const NUMBER = '(-?[\\d.]+|-)';

/** The fields up to the request. A Classic log has no type, and fewer fields after these. */
const START = new RegExp(
  `^(?:(\\w+) )?(${TIME}) (\\S+) (\\S+:\\d+) (\\S+) ${`${NUMBER} `.repeat(7)}(${QUOTED})(?= |$)`,
);
const NEXT_FIELD = new RegExp(` +(${QUOTED}|[^\\s"]+)(?= |$)`, 'y');

const COLUMNS = Object.keys(LOG_COLUMNS['elb-log']);
/** From the user agent to the last one that has a column. AWS adds new fields at the end. */
const LATER_FIELDS = COLUMNS.indexOf('extra') - COLUMNS.indexOf('user_agent');

function valueOf(field = ''): string {
  const text = field.startsWith('"') ? field.slice(1, -1).replace(/\\(["\\])/g, '$1') : field;
  return text === '-' ? '' : text;
}

function hostAndPort(address: string): [string, string] {
  const [, host = address, port = ''] = /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? [];
  return [host, port];
}

/** A line's cells in the order of its columns, or undefined if it is not of such a log. */
export function elbLogCells(line: string): string[] | undefined {
  const start = START.exec(line);
  if (!start) return undefined;
  const later: string[] = [];
  let at = start[0].length;
  while (at < line.length && later.length < LATER_FIELDS) {
    NEXT_FIELD.lastIndex = at;
    const field = NEXT_FIELD.exec(line);
    if (!field) return undefined;
    later.push(valueOf(field[1]));
    at = NEXT_FIELD.lastIndex;
  }
  const [type = '', time = '', name = '', client = '', target = '', ...rest] = start
    .slice(1)
    .map(valueOf);
  const request = rest.pop() ?? '';
  // A step that never took place has the time -1, which would spoil every average.
  const numbers = rest.map((number) => (number === '-1' ? '' : number));
  const [, method, url, protocol] = /^(\S+) (.*) (\S+) ?$/.exec(request) ?? [];
  return [
    type,
    time,
    name,
    ...hostAndPort(client),
    ...hostAndPort(target),
    ...numbers,
    request,
    ...[method, url, protocol].map(valueOf),
    ...Array.from({ length: LATER_FIELDS }, (_, n) => later[n] ?? ''),
    line.slice(at).trim(),
  ];
}
