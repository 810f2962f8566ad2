/** How a file uses quotes: around every cell or not, and with which escape inside them. */
import { MwError } from '@mw/partitioned-store';
import type { Layout } from './layout.js';
import { readRecords } from './records.js';

type Text = () => Iterable<string> | AsyncIterable<string>;

/** Where every cell has quotes, `""` is the only way to write NULL. */
export function quotesEveryCell(rows: string, delimiter: string): boolean {
  if (!rows.trimStart().startsWith('"')) return false;
  // The last of these rows may be cut off inside a cell.
  const bare = rows.replace(/"[^"]*("|$)/g, '"');
  const lines = bare.split('\n').map((line) => line.split(delimiter).map((cell) => cell.trim()));
  return lines.every((cells) => cells.join('') === '' || cells.every((cell) => /^"+$/.test(cell)));
}

/** Whether a text has `\"`, and fewer malformed rows when that is read as a quote. */
export async function escapesWithBackslash(text: Text, layout: Layout): Promise<boolean> {
  if (!(await hasEscapedQuote(text))) return false;
  const faults = await countFaults(text, layout);
  return faults > 0 && (await countFaults(text, { ...layout, backslash: true })) < faults;
}

async function hasEscapedQuote(text: Text): Promise<boolean> {
  let last = '';
  for await (const chunk of text()) {
    if (chunk.includes('\\"') || (last === '\\' && chunk.startsWith('"'))) return true;
    last = chunk.at(-1) ?? last;
  }
  return false;
}

async function countFaults(text: Text, layout: Layout): Promise<number> {
  let faults = 0;
  try {
    for await (const records of readRecords(text(), layout, ''))
      faults += records.filter(({ fault }) => fault).length;
  } catch (error) {
    // Under the wrong escape, a quote may never close.
    if (error instanceof MwError && error.code === 'OVER_LIMIT') return Infinity;
    throw error;
  }
  return faults;
}
