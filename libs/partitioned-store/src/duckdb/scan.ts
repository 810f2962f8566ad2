import { resolve } from 'node:path';
import { loggedText, partitionScalar } from '../partitions.js';
import type { Column } from '../schema.js';
import type { FileSet } from '../snapshot.js';
import { fileList, identifier, literal, literals } from './quote.js';
import { sqlType } from './types.js';

/** The column that `withFileNumber` adds: a row's index into the set's files. */
export const FILE_NUMBER = 'mw$file';

/**
 * A `SELECT` of exactly these files. Types come from the log, so a file that lacks a later column
 * reads NULL. Partition values come from the log too, never from folder names, and DuckDB still
 * skips the files that a filter on them rules out.
 */
export function scanSql(table: FileSet, { withFileNumber = false } = {}): string {
  const { dir, columns, partitionBy, files } = table;
  const select = (value: (column: Column, index: number) => string, fileNumber: string) => {
    const list = columns.map((each, index) => `${value(each, index)} as ${identifier(each.name)}`);
    if (withFileNumber) list.push(`${fileNumber} as ${identifier(FILE_NUMBER)}`);
    return `select ${list.join(', ')}`;
  };
  if (files.length === 0) {
    return `${select(({ type }) => `null::${sqlType(type)}`, '0')} where false`;
  }

  // Columns are read under positional names, so that none can hide DuckDB's `file_index`.
  const schema = columns.flatMap(({ name, type }, index) => {
    if (partitionBy.includes(name)) return [];
    const read = `name: 'c${index}', type: ${literal(sqlType(type))}, default_value: null`;
    return `${literal(name)}: {${read}}`;
  });
  const options = [
    fileList(files.map((file) => resolve(dir, file.path))),
    'hive_partitioning = false',
    ...(schema.length > 0 ? [`schema = map {${schema.join(', ')}}`] : []),
  ];
  const list = select(({ name, type }, index) => {
    if (!partitionBy.includes(name)) return `c${index}`;
    const values = literals(
      files.map((file) => {
        if (type !== 'timestamp') return file.partition[name] ?? null;
        // One that is logged with no zone is in UTC, and not in the engine's zone.
        const micros = partitionScalar(table, file, name, type);
        return micros === null ? null : loggedText(type, micros);
      }),
    );
    return `(${values}::${sqlType(type)}[])[file_index::bigint + 1]`;
  }, 'file_index::integer');
  return `${list} from read_parquet(${options.join(', ')})`;
}

/** A `SELECT` of no rows, with these columns. */
export function emptySql(columns: FileSet['columns']): string {
  return scanSql({ dir: '', columns, partitionBy: [], files: [] });
}
