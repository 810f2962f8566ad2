/** Cuts JSON text into its records: one a line, the items of an array, or objects one after another. */
import { MwError } from '@mw/partitioned-store';
import { LIMITS, overLimit } from '../../limits.js';
import { stringEnd, syntaxProblem } from './tokens.js';

/** The text of one record, which may yet prove not to be JSON. */
export interface Document {
  readonly line: number;
  readonly raw: string;
}

/** A text is JSON Lines if one of its first two lines is an object by itself. */
function isLines(head: string, path: string): boolean {
  if (/^\s*\[/.test(head)) return false;
  const lines = head.trimStart().split(/[\r\n]+/, 3);
  const whole = (line = '') => line.startsWith('{') && syntaxProblem(line) === undefined;
  return (
    whole(lines[0]) ||
    whole(lines[1]) ||
    (/\.(jsonl|ndjson)(\.gz|\.zst)?$/i.test(path) && lines[0]?.trim() !== '{')
  );
}

/** Yields a text's records in batches. */
export async function* readDocuments(
  chunks: AsyncIterable<string>,
  file: string,
): AsyncGenerator<Document[]> {
  let cut: ((text: string, final: boolean) => [Document[], number]) | undefined;
  let text = '';
  let cutAt = 0;
  const drain = (final: boolean) => {
    cut ??= isLines(text, file) ? lineCutter(file) : valueCutter(file);
    const [documents, used] = cut(text, final);
    text = text.slice(used);
    // A record that spans many chunks is looked at again only once it has doubled.
    cutAt = Math.min(text.length * 2, LIMITS.rowLength + 1);
    return documents;
  };
  for await (const chunk of chunks) {
    text += chunk;
    if (text.length >= Math.max(cutAt, cut ? 0 : 1 << 19)) yield drain(false);
  }
  yield drain(true);
}

function lineCutter(file: string) {
  let line = 0;
  return (text: string, final: boolean): [Document[], number] => {
    const lines = text.includes('\r') ? text.split(/\r\n|\n|\r(?!$)/) : text.split('\n');
    const rest = final ? '' : (lines.pop() ?? '');
    const documents: Document[] = [];
    for (const each of lines) {
      line++;
      if (each.length > LIMITS.rowLength) throw overLimit('rowLength', file, line);
      const raw = each.trim();
      if (raw !== '') documents.push({ line, raw });
    }
    if (rest.length > LIMITS.rowLength) throw overLimit('rowLength', file, line + 1);
    return [documents, text.length - rest.length];
  };
}

/** Where the value that starts at `start` ends, or -1 if the text ends first. */
function valueEnd(text: string, start: number): number {
  const marks = /["{}[\],\n]/g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    const char = mark[0];
    const at = mark.index;
    if (char === '"') {
      const end = stringEnd(text, at);
      if (end < 0) return -1;
      marks.lastIndex = end;
    } else if (char === '{' || char === '[') depth++;
    else if (depth === 0) return Math.max(at, start + 1);
    else if ((char === '}' || char === ']') && --depth === 0) return at + 1;
  }
  return -1;
}

function valueCutter(file: string) {
  let line = 1;
  let inArray = false;
  return (text: string, final: boolean): [Document[], number] => {
    const documents: Document[] = [];
    let at = 0;
    while (at < text.length) {
      const char = text.charAt(at);
      if (char === (inArray ? ']' : '[')) inArray = !inArray;
      else if (char === '\n') line++;
      else if (!' \t\r,'.includes(char)) {
        const found = valueEnd(text, at);
        const end = found < 0 ? text.length : found;
        if (end - at > LIMITS.rowLength) throw overLimit('rowLength', file, line);
        if (found < 0 && !final) break;
        const raw = text.slice(at, end);
        documents.push({ line, raw });
        line += raw.split('\n').length - 1;
        at = end - 1;
      }
      at++;
    }
    if (final && inArray)
      throw new MwError('BAD_FILE', 'the array is never closed, so the file is cut short', {
        file,
        line,
      });
    return [documents, at];
  };
}
