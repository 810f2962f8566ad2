/** Logs whose format names their fields: each line is one row, and there is no header. */
import { LIMITS, overLimit } from '../../limits.js';
import type { LogFormat } from '../../source/log-columns.js';
import type { TextRecord } from '../batch.js';
import { accessLogCells } from './access-log.js';
import { elbLogCells } from './elb-log.js';

const PARSERS: Record<LogFormat, (line: string) => string[] | undefined> = {
  'access-log': accessLogCells,
  'elb-log': elbLogCells,
};

/** The format of the log that one of these lines belongs to, if any. */
export function logFormatOf(lines: readonly string[]): LogFormat | undefined {
  const formats = Object.keys(PARSERS) as LogFormat[];
  return formats.find((format) => lines.some((line) => PARSERS[format](line.trimEnd())));
}

/** Yields a log's lines in batches. */
export async function* readLog(
  chunks: AsyncIterable<string>,
  format: LogFormat,
  file: string,
): AsyncGenerator<TextRecord[]> {
  const recordOf = (raw: string, line: number): TextRecord => {
    const cells = PARSERS[format](raw);
    if (cells) return { line, raw, cells };
    return { line, raw, cells: [], fault: 'this is not a line of an access log' };
  };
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
