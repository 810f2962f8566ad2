/**
 * Format 1 logged wrong bounds for a column in which some text starts with U+FEFF, and nothing shows
 * which columns those are. Its tables have build state, and its data files have no tags.
 */
import type { DataFile, FileSet, Snapshot } from './file-set.js';
import { stateId } from './state.js';

/** A text in JSON, with the text that is its value if it is a key. */
const TEXT_OR_PAIR = /("(?:[^"\\]|\\.)*")(:"(?:[^"\\]|\\.)*")?/g;

/** A table's files, without the bounds of text in those that format 1 may have written. */
export function withoutTextBounds(table: FileSet | Snapshot): readonly DataFile[] {
  if (!('transactions' in table) || stateId(table) === undefined) return table.files;
  const texts = table.columns.filter(({ type }) => type === 'string');
  const keys = new Set(texts.map(({ name }) => JSON.stringify(name)));
  // The JSON is edited as text, because 64-bit bounds don't fit a JavaScript number.
  const clear = (all: string, key: string, bound?: string) =>
    bound !== undefined && keys.has(key) ? `${key}:null` : all;
  return table.files.map((file) =>
    file.tags ? file : { ...file, stats: file.stats?.replace(TEXT_OR_PAIR, clear) },
  );
}
