/** Fills a table from a batch's rows: through DuckDB's own reader if it can, or else through ours. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SqlError } from '@mw/partitioned-store/duckdb';
import { removeTemporary } from '@mw/partitioned-store/internal';
import Papa from 'papaparse';
import type { Batch, FieldTypes, ReadContext, TextRows } from '../formats/batch.js';
import { readCsvSql } from '../formats/delimited/batches.js';

/** How to read a batch, which depends on its header. */
export interface Fill {
  readonly types: FieldTypes;
  readonly select: (rows: TextRows) => string;
}

/** Returns the batch that was read in the end, whose header may be longer, and its plan. */
export async function fillTable<F extends Fill>(
  { session, scratch }: Pick<ReadContext, 'session' | 'scratch'>,
  table: string,
  given: Batch,
  planFor: (batch: Batch) => F,
): Promise<{ batch: Batch; plan: F }> {
  let batch = given;
  let plan = planFor(given);
  const direct = batch.direct?.(batch.files, plan.types);
  if (direct) {
    try {
      await session.define('table', table, plan.select(direct));
      return { batch, plan };
    } catch (error) {
      // Our own reader finds the row at fault, or the cause.
      if (!(error instanceof SqlError) || error.code !== 'SQL' || batch.types) throw error;
    }
  }
  if (batch.thorough) plan = planFor((batch = await batch.thorough(batch.files)));

  const copy = join(scratch, `${randomUUID()}.csv`);
  try {
    await session.define(
      'table',
      table,
      plan.select(await rewrite(batch, plan.types, copy, session.signal)),
    );
  } finally {
    await removeTemporary(copy);
  }
  return { batch, plan };
}

/** Writes the rows again as plain UTF-8 CSV, with faults marked. */
async function rewrite(
  batch: Batch,
  types: FieldTypes,
  copy: string,
  signal?: AbortSignal,
): Promise<TextRows> {
  const blank = batch.header.map(() => '');
  const isText = (field: number) => field < blank.length && (types[field] ?? 'text') === 'text';
  let longest = 0;
  async function* blocks() {
    let block = '';
    for (const [index, file] of batch.files.entries()) {
      for await (const records of batch.records(file, types)) {
        if (records.length === 0) continue;
        longest = records.reduce((most, { raw }) => Math.max(most, raw.length), longest);
        const rows = records.map(({ cells, fault }) => [
          ...(fault ? blank : cells),
          index,
          Boolean(fault),
        ]);
        const quotes = records.some(({ emptyTexts }) => emptyTexts);
        const text = quotes
          ? rows.map((row, n) => lineOf(row, records[n]?.emptyTexts?.filter(isText))).join('\n')
          : Papa.unparse(rows, { newline: '\n' });
        if ((block += `${text}\n`).length < 1 << 18) continue;
        yield block;
        block = '';
      }
    }
    yield block;
  }
  await pipeline(blocks, createWriteStream(copy), { signal });
  const dialect = `delim = ',', header = false, allow_quoted_nulls = false, new_line = '\\n', max_line_size = ${Math.max(2_000_000, longest * 6)}`;
  const sql = `from ${readCsvSql([copy], batch.header, dialect, ["file: 'integer'", "fault: 'boolean'"])}`;
  return { sql, cell: (field) => `c${field}` };
}

/** A row as CSV, with quotes around the fields that are empty text. */
function lineOf(row: unknown[], emptyTexts: readonly number[] = []): string {
  return Papa.unparse([row], { quotes: (_, field) => emptyTexts.includes(field) });
}
