/** Groups files that one query can read, and fills a work table from each group. */
import { placed } from '@mw/partitioned-store';
import { SqlError, type Session } from '@mw/partitioned-store/duckdb';
import { isGzip } from './bytes.js';
import { readLayout, type Layout } from './delimited/layout.js';
import { directRows, rewrittenRows, type TextRows } from './delimited/text-rows.js';
import type { Source } from './source.js';
import type { Surveyed } from './survey.js';

/** Small files share a batch, and so a data file, up to this much text. */
export const BATCH_BYTES = 256 * 2 ** 20;

export interface Batch {
  readonly layout: Layout;
  readonly files: readonly Surveyed[];
  /** How DuckDB can read the files as they are, if it can. */
  readonly direct: 'plain' | 'gzip' | undefined;
}

type Reading = Pick<Source, 'delimiter' | 'encoding' | 'header_row'>;

/** Files with no text are in no batch. */
export async function planBatches(
  files: readonly Surveyed[],
  source: Reading,
  known: ReadonlySet<string>,
): Promise<Batch[]> {
  const batches: Batch[] = [];
  const open = new Map<string, { files: Surveyed[]; bytes: number }>();
  for (const file of files) {
    const layout = await readLayout(file, source, known).catch((error: unknown) => {
      throw placed(error, { file: file.path });
    });
    if (!layout) continue;
    const utf8 = /^utf-?8$/i.test(source.encoding ?? 'utf8');
    const ordinary = file.plain === true && utf8 && layout.headerLine === 1;
    const direct = ordinary ? (isGzip(file) ? 'gzip' : 'plain') : undefined;
    const key = JSON.stringify([layout, direct]);
    let batch = open.get(key);
    if (!batch || batch.bytes + file.size > BATCH_BYTES) {
      open.set(key, (batch = { files: [], bytes: 0 }));
      batches.push({ layout, direct, files: batch.files });
    }
    batch.files.push(file);
    batch.bytes += file.size;
  }
  return batches;
}

/** Creates `table` from a batch's text, through `select`. Returns the text that it was read from. */
export async function fillTable(
  session: Session,
  table: string,
  { files, layout, direct }: Batch,
  select: (rows: TextRows) => string,
  options: { encoding?: string; scratch: string },
): Promise<TextRows> {
  if (direct) {
    const rows = directRows(files, layout, direct === 'gzip');
    try {
      await session.define('table', table, select(rows));
      return rows;
    } catch (error) {
      // Our own reader finds the row at fault, or the cause.
      if (!(error instanceof SqlError) || error.code !== 'SQL') throw error;
    }
  }
  const rows = await rewrittenRows(files, layout, { ...options, signal: session.signal });
  await session.define('table', table, select(rows));
  return rows;
}
