/** Tells each file's format, and hands it to the reader of that. */
import { MwError } from '@mw/partitioned-store';
import type { InspectedFile } from '../files/inspect.js';
import { fieldNames } from '../rows/match-header.js';
import type { Source } from '../source/declaration.js';
import { isLogFormat } from '../source/log-columns.js';
import type { Batch, ReadContext } from './batch.js';
import { delimitedBatches } from './delimited/batches.js';
import { deltaBatches } from './delta.js';
import { jsonBatches } from './json/batches.js';
import { parquetBatches } from './parquet/batches.js';
import { workbookBatches } from './workbook/batches.js';

const READERS = {
  delimited: delimitedBatches,
  delta: deltaBatches,
  json: jsonBatches,
  parquet: parquetBatches,
  xlsx: workbookBatches,
};

type Kind = keyof typeof READERS;

/** What a file's first bytes say outranks what it is declared or named as. */
function kindOf({ path, delta, opening = '' }: InspectedFile, format: Source['format']): Kind {
  if (delta) return 'delta';
  if (opening.startsWith('PAR1\x15')) return 'parquet';
  if (opening.startsWith('PK\x03\x04')) return 'xlsx';
  if (opening.startsWith('\xd0\xcf\x11\xe0')) {
    throw new MwError('BAD_FILE', 'this is an old .xls workbook, or one with a password', {
      file: path,
      hint: 'Save it as .xlsx or CSV.',
    });
  }
  const named = format ?? /\.(\w+?)(\.gz|\.zst)?$/i.exec(path)?.[1]?.toLowerCase() ?? '';
  if (named === 'parquet' || named === 'xlsx') return named;
  if (named === 'csv' || named === 'tsv' || isLogFormat(named)) return 'delimited';
  const looksLikeJson = /^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]/.test(opening);
  return looksLikeJson || /^(json|jsonl|ndjson)$/.test(named) ? 'json' : 'delimited';
}

/** Batches come one at a time, since a workbook's is held in memory. Empty files are in none. */
export async function* batchesOf(
  files: readonly InspectedFile[],
  reading: ReadContext,
): AsyncGenerator<Batch> {
  const filled = files.filter(({ size }) => size > 0);
  const kinds = filled.map((file) => kindOf(file, reading.source.format));
  for (const kind of new Set(kinds)) {
    const some = filled.filter((_, index) => kinds[index] === kind);
    for await (const batch of READERS[kind](some, reading)) {
      const isTable = batch.headerLine !== undefined;
      yield isTable ? { ...batch, header: fieldNames(batch.header, reading) } : batch;
    }
  }
}
