/** Which changes of shape leave a table's files readable as they were written. */
import { MwError } from '../errors.js';
import { columnType, type Shape } from '../types/schema.js';
import type { DataFile, Snapshot } from './file-set.js';

/** Why files written as `from` can't be part of a table of the shape `to`, if they can't. */
export function evolutionProblem(from: Shape, to: Shape): string | undefined {
  if (JSON.stringify(from.partitionBy) !== JSON.stringify(to.partitionBy))
    return `the table is partitioned by [${from.partitionBy.join(', ')}]`;
  const next = new Map(to.columns.map((column) => [column.name, column]));
  for (const column of from.columns) {
    const { name } = column;
    const now = next.get(name);
    if (!now) return `the new rows lack the column ${name}`;
    if (columnType(now) !== columnType(column))
      return `${name} is stored as ${columnType(column)}, not ${columnType(now)}`;
    next.delete(name);
  }
  const required = [...next.values()].find(({ nullable }) => nullable === false);
  return required && `the new column ${required.name} must allow NULL, which the old rows have`;
}

export function checkEvolution(table: Snapshot, shape: Shape, remove: readonly DataFile[]): void {
  const problem = evolutionProblem(table, shape);
  if (problem === undefined) return;
  const removed = new Set(remove.map((file) => file.path));
  if (table.files.every((file) => removed.has(file.path))) return;
  throw new MwError('SCHEMA_MISMATCH', problem, {
    file: table.dir,
    hint: 'Cast the new rows to the stored columns, or replace every file in the same commit.',
  });
}
