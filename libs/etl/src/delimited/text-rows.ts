/** Delimited files as a query of text cells, read by DuckDB wherever it reads them rightly. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileList, literal } from '@mw/partitioned-store/duckdb';
import Papa from 'papaparse';
import { readText, type FileRef } from '../bytes.js';
import type { Surveyed } from '../survey.js';
import type { Layout } from './layout.js';
import { readRecords } from './records.js';

/**
 * Rows of one or more files with one header, in file order. The query gives `file` (an index),
 * `fault` (true for a malformed row) and a text column `c0`, `c1`... for each field.
 */
export interface TextRows {
  readonly sql: string;
  /** A field as text: without padding that no quotes protect, and NULL if empty. */
  readonly cell: (field: number) => string;
}

/** The files as they are. The query fails on a malformed row: use {@link rewrittenRows} then. */
export function directRows(files: readonly Surveyed[], layout: Layout, gzip: boolean): TextRows {
  const spaced = files.some((file) => file.spaced !== false);
  const cell = (field: number) =>
    !spaced
      ? `c${field}`
      : `case when prefix(c${field}, ' ') or suffix(c${field}, ' ')
      then nullif(trim(c${field}, ' '), '') else c${field} end`;
  const read = readCsv(
    files.map((file) => file.location),
    layout,
    `delim = ${literal(layout.delimiter)}, header = true, compression = '${gzip ? 'gzip' : 'none'}'`,
  );
  const filled = layout.header.map((_, field) => `nullif(ltrim(c${field}, ' '), '')`);
  return {
    cell,
    sql: `select file_index::integer as file, false as fault, * from ${read}
      where coalesce(c0 >= '!', false) or coalesce(${filled.join(', ')}) is not null`,
  };
}

/** The files after a pass that writes them again as plain UTF-8 CSV, with faults marked. */
export async function rewrittenRows(
  files: readonly FileRef[],
  layout: Layout,
  options: { encoding?: string; scratch: string; signal?: AbortSignal },
): Promise<TextRows> {
  const blank = layout.header.map(() => '');
  const copy = join(options.scratch, `${randomUUID()}.csv`);
  let longest = 0;
  async function* lines() {
    for (const [index, file] of files.entries()) {
      for await (const records of readRecords(
        readText(file, options.encoding),
        layout,
        file.path,
      )) {
        if (records.length === 0) continue;
        longest = records.reduce((most, { raw }) => Math.max(most, raw.length), longest);
        const rows = records.map(({ cells, fault }) => [
          ...(fault ? blank : cells),
          index,
          Boolean(fault),
        ]);
        yield `${Papa.unparse(rows, { newline: '\n' })}\n`;
      }
    }
  }
  await pipeline(lines, createWriteStream(copy), { signal: options.signal });
  const dialect = `delim = ',', header = false, new_line = '\\n',
    max_line_size = ${Math.max(2_000_000, longest * 4)}`;
  return {
    cell: (field) => `c${field}`,
    sql: `from ${readCsv([copy], layout, dialect, ["file: 'integer'", "fault: 'boolean'"])}`,
  };
}

/** The dialect is stated and every field is text: DuckDB's guesses drop rows and round values. */
function readCsv(paths: string[], { header }: Layout, dialect: string, more: string[] = []) {
  const columns = [...header.map((_, field) => `c${field}: 'varchar'`), ...more];
  return `read_csv(${fileList(paths)}, auto_detect = false, hive_partitioning = false,
    quote = '"', escape = '"', strict_mode = true, ${dialect}, columns = {${columns.join(', ')}})`;
}
