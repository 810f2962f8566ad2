/** Stages the next versions of a source's tables, and can take all of that back. */
import { resolve } from 'node:path';
import { discard, type DataFile, type FileSet, type Shape } from '@mw/partitioned-store';
import { stage, type Session } from '@mw/partitioned-store/duckdb';
import {
  castList,
  digestFiles,
  identifier,
  mergeRows,
} from '@mw/partitioned-store/duckdb/internal';
import { DATA_FOLDER, pendingVersion, type PendingVersion } from '@mw/partitioned-store/internal';
import type { Digested } from './state.js';

/** A table as it is stored, if it is, and the folder for its new files. */
export interface Place {
  readonly table: Digested | undefined;
  readonly dir: string;
}

/** Some columns, as a list in SQL. */
export const listOf = (names: readonly string[]): string => names.map(identifier).join(', ');

/** SQL for whether a row's key is among those of `rows`. With no `rows`, every key is. */
export function hasKeyIn(key: readonly string[], rows: string | undefined): string {
  return rows === undefined ? 'true' : `(${listOf(key)}) in (select ${listOf(key)} from (${rows}))`;
}

/** A version's files as DuckDB finds them. A dry run has its new ones outside the table's folder. */
export function readable(version: PendingVersion, home: string): FileSet {
  const added = new Set(version.added);
  const files = version.files.map((file) =>
    added.has(file) ? { ...file, path: resolve(version.dir, file.path) } : file,
  );
  return { dir: home, columns: version.columns, partitionBy: version.partitionBy, files };
}

/** The data files that one change to a source writes. */
export class Staging {
  readonly #written: Pick<FileSet, 'dir' | 'files'>[] = [];

  constructor(readonly session: Session) {}

  /** Writes a query's rows as data files. With `split`, a later change rewrites only some of them. */
  async write(dir: string, shape: Shape, rows: string, split = true): Promise<FileSet> {
    const { columns, partitionBy } = shape;
    const to = { dir, partitionBy, folder: DATA_FOLDER, split };
    const { files } = await stage(this.session, `select ${castList(columns)} from (${rows})`, to);
    this.track({ dir, files });
    return { dir, columns, partitionBy, files };
  }

  /** Notes files that were written in some other way. */
  track(files: Pick<FileSet, 'dir' | 'files'>): void {
    this.#written.push(files);
  }

  /** The version of a table that has just these rows. */
  async replace({ table, dir }: Place, shape: Shape, rows: string): Promise<PendingVersion> {
    return this.version(table, await this.write(dir, shape, rows), table?.files ?? []);
  }

  /**
   * The version of a table in which `rows` take the place of those that meet `condition`.
   * @param rows It is read several times.
   */
  async merge(table: Digested, dir: string, rows: string, condition: string) {
    const typed = `select ${castList(table.columns)} from (${rows})`;
    const merged = await mergeRows(this.session, table, typed, { ...table, condition }, 'view');
    const { columns, partitionBy } = table;
    const staged = merged.sql
      ? await this.write(dir, table, merged.sql)
      : { dir, columns, partitionBy, files: [] };
    return { version: await this.version(table, staged, merged.removed), gained: merged.gained };
  }

  /** The version of a table in which some files take the place of others. */
  async version(table: Digested | undefined, staged: FileSet, remove: readonly DataFile[]) {
    const digests = {
      ...(table && (await digestFiles(this.session, table, table.digests))),
      ...(await digestFiles(this.session, staged)),
    };
    return pendingVersion(table, { staged, remove, digests });
  }

  /** Removes every file that was written. */
  async abandon(): Promise<void> {
    for (const files of this.#written.splice(0)) await discard(files);
  }

  /** Runs `work`. If that fails, it leaves no file. */
  async attempt<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      await this.abandon();
      throw error;
    }
  }
}
