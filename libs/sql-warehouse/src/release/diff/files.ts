/** Decides from digests and names alone which data files a diff has to read. */
import { resolve } from 'node:path';
import type { Column, DataFile, FileDigests, FileSet } from '@mw/partitioned-store';
import { lacksDigests } from '@mw/partitioned-store/duckdb/internal';
import {
  addDigests,
  deletionVectorId,
  filesByPartition,
  sameShape,
} from '@mw/partitioned-store/internal';
import type { Both, ColumnPair } from './columns.js';

/** One version of a table. */
export type Digested = FileSet & { readonly digests: FileDigests };

const sameColumns = (a: readonly Column[], b: readonly Column[]) =>
  sameShape({ columns: a, partitionBy: [] }, { columns: b, partitionBy: [] });

/** Leaves out files of each side that together hold the same rows on both. */
export function withoutEqualFiles(
  tables: Both<Digested>,
  pairs: readonly ColumnPair[],
): Both<Digested> {
  const { before, after } = tables;
  const readAlike = pairs.every((pair) => sameColumns([pair.before], [pair.after]));
  if (pairs.length === 0 || !readAlike) return tables;
  const withoutShared = (both: Both<Digested>) => cancel(both, eachFile, fileId);
  // A digest covers all columns, so it says nothing once one has come or gone.
  if (!sameColumns(before.columns, after.columns)) return withoutShared(tables);
  const rest = withoutShared(cancel(tables, filesByPartition, digestOf));
  // The rest may be equal too, if only the partition column has changed.
  return cancel(rest, ({ files }) => [files], digestOf);
}

const eachFile = ({ files }: FileSet) => files.map((file) => [file]);

function fileId({ dir }: FileSet, files: readonly DataFile[]): string {
  return JSON.stringify(
    files.map((file) => [resolve(dir, file.path), deletionVectorId(file), file.partition]),
  );
}

/** Undefined if another writer's file has none yet. */
function digestOf(table: Digested, files: readonly DataFile[]): string | undefined {
  if (lacksDigests({ ...table, files }, table.digests)) return undefined;
  return addDigests(files.map(({ path }) => table.digests[path] ?? ''));
}

/** Removes groups of files in pairs, one from each side, that have the same id. */
function cancel(
  { before, after }: Both<Digested>,
  groupsOf: (table: Digested) => readonly (readonly DataFile[])[],
  idOf: (table: Digested, files: readonly DataFile[]) => string | undefined,
): Both<Digested> {
  const earlier = new Map(groupsOf(before).map((files) => [idOf(before, files), files]));
  earlier.delete(undefined);
  const cancelled = { before: new Set<DataFile>(), after: new Set<DataFile>() };
  for (const files of groupsOf(after)) {
    const id = idOf(after, files);
    const equal = earlier.get(id);
    if (!equal) continue;
    earlier.delete(id);
    for (const file of equal) cancelled.before.add(file);
    for (const file of files) cancelled.after.add(file);
  }
  return {
    before: { ...before, files: before.files.filter((file) => !cancelled.before.has(file)) },
    after: { ...after, files: after.files.filter((file) => !cancelled.after.has(file)) },
  };
}
