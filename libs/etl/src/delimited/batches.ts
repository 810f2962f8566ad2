/** CSV and its kin. */
import { placed } from '@mw/partitioned-store';
import { fileList, literal } from '@mw/partitioned-store/duckdb';
import { groupFiles, type Batch, type Reading, type TextRecord, type TextRows } from '../batch.js';
import { compressionOf, isUtf8, readText } from '../bytes.js';
import { knownHeaders } from '../header.js';
import { withNestedCells } from '../json/nested.js';
import { isNested } from '../source-type.js';
import type { Surveyed } from '../survey.js';
import { readLayout, type Layout } from './layout.js';
import { readRecords } from './records.js';

export async function* delimitedBatches(
  files: readonly Surveyed[],
  { source, columns }: Reading,
): AsyncGenerator<Batch> {
  const known = knownHeaders(columns);
  const laidOut = [];
  for (const file of files) {
    const layout = await readLayout(file, source, known).catch((error: unknown) => {
      throw placed(error, { file: file.path });
    });
    const ordinary = file.plain === true && isUtf8(source.encoding) && layout?.headerLine === 1;
    if (layout)
      laidOut.push([
        file,
        { layout, ordinary, compression: ordinary && compressionOf(file) },
      ] as const);
  }
  for (const {
    files: group,
    key: { layout, ordinary, compression },
  } of groupFiles(laidOut)) {
    yield {
      ...layout,
      files: group,
      direct: (some, types) =>
        ordinary && !types.some(isNested)
          ? directRows(some, layout, compression || 'none')
          : undefined,
      records: (file, types) =>
        withNestedCells(
          withShortRows(
            () => readRecords(readText(file, source.encoding), layout, file.path),
            layout,
          ),
          types,
        ),
    };
  }
}

/**
 * Spreadsheets leave the empty cells off the ends of some rows. A short row is good if whole rows
 * show that the columns which it lacks are empty throughout the file.
 */
async function* withShortRows(read: () => AsyncIterable<TextRecord[]>, { header }: Layout) {
  const usedWidth = async () => {
    let width: number | undefined;
    for await (const records of read()) {
      for (const { cells, fault } of records) {
        if (!fault) width = Math.max(width ?? 0, cells.findLastIndex((cell) => cell !== '') + 1);
      }
      if (width === header.length) break;
    }
    return width ?? header.length;
  };
  let used: number | undefined;
  for await (const records of read()) {
    if (records.some(({ fault, cells }) => fault && cells.length > 0)) used ??= await usedWidth();
    yield records.map((record) => {
      const { line, raw, cells, fault } = record;
      const harmless = fault && cells.length >= (used ?? Infinity);
      return harmless ? { line, raw, cells: header.map((_, field) => cells[field] ?? '') } : record;
    });
  }
}

/** The files as they are. The query fails on a malformed row. */
function directRows(
  files: readonly Surveyed[],
  { delimiter, header }: Layout,
  compression: string,
): TextRows {
  const spaced = files.some((file) => file.spaced !== false);
  const trimmed = (field: number) =>
    `case when prefix(c${field}, ' ') or suffix(c${field}, ' ')
      then nullif(trim(c${field}, ' '), '') else c${field} end`;
  const dialect = `delim = ${literal(delimiter)}, header = true, compression = '${compression}'`;
  const read = readCsvSql(
    files.map((file) => file.location),
    header,
    dialect,
  );
  const filled = header.map((_, field) => `nullif(ltrim(c${field}, ' '), '')`);
  return {
    cell: spaced ? trimmed : (field) => `c${field}`,
    sql: `select file_index::integer as file, false as fault, * from ${read}
      where if(c0 >= '!', true, coalesce(${filled.join(', ')}) is not null)`,
  };
}

/** The dialect is stated and every field is text: DuckDB's guesses drop rows and round values. */
export function readCsvSql(
  paths: string[],
  header: readonly string[],
  dialect: string,
  more: string[] = [],
): string {
  const columns = [...header.map((_, field) => `c${field}: 'varchar'`), ...more];
  return `read_csv(${fileList(paths)}, auto_detect = false, hive_partitioning = false,
    quote = '"', escape = '"', strict_mode = true, ${dialect}, columns = {${columns.join(', ')}})`;
}
