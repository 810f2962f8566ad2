/** The changes to a source's data files while a load works them out. Nothing here is saved. */
import { resolve } from 'node:path';
import { discard, MwError, type DataFile, type FileSet, type Shape } from '@mw/partitioned-store';
import { scanSql, stage, type Session } from '@mw/partitioned-store/duckdb';
import {
  digestFiles,
  FILE_NUMBER,
  identifier,
  literals,
} from '@mw/partitioned-store/duckdb/internal';
import { DATA_FOLDER, pendingVersion } from '@mw/partitioned-store/internal';
import { FILE_VERSION } from '../source/columns.js';
import type { Entry, SourceState } from './ledger.js';

/** Where an entry's rows are. */
export type Address = Pick<Entry, 'path' | 'generation'>;

/** Rows to take out of the table, or to give another address. */
export interface Edit {
  readonly from: Address;
  readonly to?: Address;
}

/** How the rows that stay get another shape. */
export interface Reshape {
  readonly partitionBy: readonly string[];
  /** Turns a query of stored rows into one of new rows. */
  readonly sql: (rows: string, generation: number) => string;
}

/** Rows of any path but these. Another writer's rows may have none. */
const notFrom = (paths: readonly string[]) =>
  `(_file in (select unnest(${literals(paths)}))) is not true`;

/** The data files that a load adds and removes. */
export class TableEdits {
  readonly #added = new Map<DataFile, number>();
  readonly #removed = new Set<DataFile>();

  /** @param dir Where new files go: the table's folder, or another for a dry run. */
  constructor(
    private readonly session: Session,
    private readonly table: FileSet | undefined,
    private readonly state: SourceState,
    readonly dir: string,
  ) {}

  add(files: readonly DataFile[], generation: number): void {
    for (const file of files) this.#added.set(file, generation);
  }

  /** Deletes an added file. Another may take its place. */
  async replaceAdded(path: string, by: DataFile | undefined): Promise<void> {
    for (const [file, generation] of [...this.#added]) {
      if (file.path !== path) continue;
      this.#added.delete(file);
      if (by) this.#added.set(by, generation);
    }
    await discard({ dir: this.dir, files: [{ path }] });
  }

  removeAll(): void {
    for (const file of this.table?.files ?? []) this.#removed.add(file);
  }

  /** The files that have been added so far. */
  added(shape: Shape): FileSet {
    return { dir: this.dir, ...shape, files: [...this.#added.keys()] };
  }

  /** A query of the stored rows that these edits leave in the table. */
  staying(table: FileSet, edits: readonly Edit[]): string {
    const going = edits.filter(({ to }) => !to).map(({ from }) => from);
    const parts = this.#generations(table).map((generation) => {
      const paths = going.filter((from) => from.generation === generation).map(({ path }) => path);
      const files = this.#filesOf(table, paths, generation);
      return `from (${scanSql({ ...table, files })}) where ${notFrom(paths)}`;
    });
    return parts.join(' union all ') || scanSql(table);
  }

  /** A query of the stored rows of some entries. */
  async rowsOf(table: FileSet, entries: readonly Address[]): Promise<string> {
    const parts = [];
    for (const generation of new Set(entries.map((entry) => entry.generation))) {
      const paths = entries.filter((e) => e.generation === generation).map(({ path }) => path);
      const files = await this.#holding(table, paths, generation);
      parts.push(`from (${scanSql({ ...table, files })}) where not ${notFrom(paths)}`);
    }
    return parts.join(' union all ');
  }

  /** Rewrites just the data files that hold edited rows or, for a new shape, all of them. */
  async edit(edits: readonly Edit[], reshape?: Reshape): Promise<void> {
    const { session, table, dir } = this;
    if (!table) return;
    const edited = new Set(edits.map(({ from }) => from.generation));
    for (const generation of reshape ? this.#generations(table) : edited) {
      const here = edits.filter(({ from }) => from.generation === generation);
      const paths = here.map(({ from }) => from.path);
      const files = reshape
        ? this.#filesOf(table, paths, generation)
        : await this.#holding(table, paths, generation);
      if (files.length === 0) continue;
      for (const file of files) this.#removed.add(file);

      const to = { dir, folder: DATA_FOLDER, partitionBy: (reshape ?? table).partitionBy };
      const restage = async (rows: string, target: number) =>
        this.add((await stage(session, reshape?.sql(rows, target) ?? rows, to)).files, target);
      const rows = `(${scanSql({ ...table, files })}) as old`;
      await restage(`from ${rows} where ${notFrom(paths)}`, generation);
      for (const target of new Set(here.flatMap((edit) => edit.to?.generation ?? []))) {
        const moves = here.filter((edit) => edit.to?.generation === target);
        await restage(movedSql(table, rows, moves, target), target);
      }
    }
  }

  /** The version that these changes amount to, and the generation of each of its files that has one. */
  async finish(shape: Shape) {
    const { session, table, state } = this;
    const staged = this.added(shape);
    const version = await pendingVersion(table, {
      staged,
      remove: [...this.#removed],
      digests: {
        ...(table && (await digestFiles(session, table, state.digests))),
        ...(await digestFiles(session, staged)),
      },
      groupOf: (file) => this.#generationOf(file),
    });
    const generations = version.files.map((file) => [file.path, this.#generationOf(file)] as const);
    return { version, generations: Object.fromEntries(generations.filter(([, each]) => each > 0)) };
  }

  async discard(): Promise<void> {
    await discard({ dir: this.dir, files: [...this.#added.keys()] });
  }

  #generationOf(file: DataFile): number {
    return this.#added.get(file) ?? this.state.ledger?.generations[file.path] ?? 0;
  }

  #generations(table: FileSet): number[] {
    return [...new Set(table.files.map((file) => this.#generationOf(file)))];
  }

  /** The data files of a generation, if it can be told which rows are those of `paths`. */
  #filesOf(table: FileSet, paths: readonly string[], generation: number): DataFile[] {
    const mixed = mixedPaths(table, this.state).find((path) => paths.includes(path));
    if (mixed !== undefined) {
      const problem = `another writer has merged the rows of the files that were loaded under this name`;
      throw new MwError('MIXED_ROWS', problem, {
        file: mixed,
        hint: `They can no longer be told apart. Restore ${resolve(table.dir)} to a version before that.`,
      });
    }
    return table.files.filter((file) => this.#generationOf(file) === generation);
  }

  async #holding(table: FileSet, paths: readonly string[], generation: number) {
    const files = this.#filesOf(table, paths, generation);
    const found = await this.session.rows<{ n: number }>(
      `select distinct ${identifier(FILE_NUMBER)} as n
       from (${scanSql({ ...table, files }, { withFileNumber: true })})
       where _file in (select unnest(${literals(paths)}))`,
    );
    return found.flatMap(({ n }) => files[n] ?? []);
  }
}

function movedSql(table: Shape, rows: string, moves: readonly Edit[], generation: number): string {
  const names = `select unnest(${literals(moves.map((move) => move.from.path))}) as was,
    unnest(${literals(moves.map((move) => move.to?.path ?? null))}) as now`;
  const versioned = table.columns.some(({ name }) => name === FILE_VERSION.name);
  const version = versioned ? `, ${generation + 1}::bigint as ${FILE_VERSION.name}` : '';
  return `select old.* replace (move.now as _file${version})
    from ${rows} join (${names}) as move on move.was = old._file`;
}

/** Once another writer has replaced a data file of a later generation, its rows are anywhere. */
export function mixedPaths(table: FileSet | undefined, { ledger }: SourceState): string[] {
  if (!table || !ledger) return [];
  const live = new Set(table.files.map(({ path }) => path));
  const tagged = Object.entries(ledger.generations);
  const lost = new Set(
    tagged.filter(([path]) => !live.has(path)).map(([, generation]) => generation),
  );
  const paths = ledger.entries
    .filter((entry) => lost.has(entry.generation))
    .map(({ path }) => path);
  return [...new Set([...(ledger.mixed ?? []), ...paths])];
}
