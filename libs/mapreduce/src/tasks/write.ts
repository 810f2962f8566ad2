import { tsvLine } from '../output/format.js';
import { Merge } from '../shuffle/merge.js';
import type { Tasks } from './protocol.js';
import { TextFile } from './text-file.js';
import { csvCell, type TaskContext } from './task-context.js';

/** Merges sorted pairs into one file, of `key<TAB>value` lines or else CSV. */
export async function runWrite(
  { scratch, heartbeat }: TaskContext,
  { segments, path, csvHeader }: Tasks['write']['input'],
): Promise<undefined> {
  const Papa = csvHeader && (await import('papaparse')).default;
  const line = Papa
    ? (key: unknown, value: unknown) => `${Papa.unparse([[csvCell(key), csvCell(value)]])}\n`
    : tsvLine;
  const merge = new Merge(segments, scratch, heartbeat);
  const file = new TextFile(path);
  try {
    if (csvHeader) file.write(`${csvHeader.join()}\n`);
    while (merge.nextKey()) {
      const key = merge.key();
      while (merge.hasValue()) file.write(line(key, merge.takeValue()));
    }
  } finally {
    merge.close();
    file.close();
  }
}
