/** The next version of a source table while it is put together. Nothing here is committed. */
import {
  contentOf,
  changedPartitions,
  damageTo,
  discard,
  MwError,
  partitionKey,
} from '@mw/partitioned-store';
import { sameShape, sortKeys } from '@mw/partitioned-store';
import type { DataFile, FileSet, Shape, Snapshot } from '@mw/partitioned-store';
import { digestFiles, FILE_NUMBER, identifier, literals } from '@mw/partitioned-store/duckdb';
import { scanSql, stage, type Session } from '@mw/partitioned-store/duckdb';
import { resolve } from 'node:path';
import type { Entry, SourceState } from './ledger.js';

/** Where an entry's rows are. */
export type Address = Pick<Entry, 'path' | 'generation'>;

/** Rows to take out of the table, or to give another address. */
export interface Edit {
  readonly from: Address;
  readonly to?: Address;
}

export class Draft {
  readonly #added = new Map<DataFile, number>();
  readonly #removed = new Set<DataFile>();

  /** @param dir Where new files go: the table's folder, or another for a dry run. */
  constructor(
    private readonly session: Session,
    private readonly table: Snapshot | undefined,
    private readonly state: SourceState,
    readonly dir: string,
  ) {}

  add(files: readonly DataFile[], generation: number): void {
    for (const file of files) this.#added.set(file, generation);
  }

  removeAll(): void {
    for (const file of this.table?.files ?? []) this.#removed.add(file);
  }

  /** Rewrites just the data files that hold edited rows. */
  async edit(edits: readonly Edit[]): Promise<void> {
    const { session, table, dir } = this;
    if (!table) return;
    for (const generation of new Set(edits.map(({ from }) => from.generation))) {
      const here = edits.filter(({ from }) => from.generation === generation);
      const paths = here.map(({ from }) => from.path);
      const files = await this.#holding(table, paths, generation);
      if (files.length === 0) continue;
      for (const file of files) this.#removed.add(file);

      const to = { dir, partitionBy: table.partitionBy };
      const rows = `(${scanSql({ ...table, files })}) as old`;
      const staying = `from ${rows} where _file not in (select unnest(${literals(paths)}))`;
      this.add((await stage(session, staying, to)).files, generation);
      for (const target of new Set(here.flatMap((edit) => edit.to?.generation ?? []))) {
        const moves = here.filter((edit) => edit.to?.generation === target);
        const names = `select unnest(${literals(moves.map((move) => move.from.path))}) as was,
          unnest(${literals(moves.map((move) => move.to?.path ?? null))}) as now`;
        const moved = `select old.* replace (move.now as _file)
          from ${rows} join (${names}) as move on move.was = old._file`;
        this.add((await stage(session, moved, to)).files, target);
      }
    }
  }

  /** How many of an entry's rows are not among the rows that were staged under `path`. */
  async countLost(entry: Entry, path: string, shape: Shape): Promise<number> {
    const { table, session } = this;
    if (!table) return 0;
    const old = { ...table, files: await this.#holding(table, [entry.path], entry.generation) };
    const staged = { dir: this.dir, ...shape, files: [...this.#added.keys()] };
    const values = table.columns
      .filter(
        ({ name }) => !/^_(file|row)$/.test(name) && shape.columns.some((c) => c.name === name),
      )
      .map(({ name }) => `${identifier(name)}::varchar`);
    const side = (files: FileSet, parameter: string) =>
      `select ${['1', ...values].join(', ')} from (${scanSql(files)}) where _file = ${parameter}`;
    const { lost } = await session.row<{ lost: number }>(
      `select count(*)::double as lost from (${side(old, '$was')} except all ${side(staged, '$now')})`,
      { was: entry.path, now: path },
    );
    return lost;
  }

  /** The commit that the draft amounts to. A partition that came out the same keeps its files. */
  async finish(shape: Shape) {
    const { session, table, state, dir } = this;
    const before = table ? await digestFiles(session, table, state.digests) : {};
    const staged = { dir, ...shape, files: [...this.#added.keys()] };
    const known = { ...before, ...(await digestFiles(session, staged)) };
    const computed = sortKeys([
      ...staged.files.map((file) => partitionKey(shape, file)),
      ...Array.from(this.#removed, (file) => partitionKey(table ?? shape, file)),
    ]);
    if (table && sameShape(table, shape)) await this.#keepUnchanged(table, known);

    const add = [...this.#added.keys()];
    const files = [...(table?.files.filter((file) => !this.#removed.has(file)) ?? []), ...add];
    const digests = Object.fromEntries(files.map(({ path }) => [path, known[path] ?? '']));
    const content = contentOf({ dir, ...shape, files }, digests);
    const generations = files.map((file) => [file.path, this.#generationOf(file)] as const);
    return {
      change: { shape, add, remove: [...this.#removed] },
      digests,
      generations: Object.fromEntries(generations.filter(([, generation]) => generation > 0)),
      content,
      computed,
      changed: changedPartitions(table ? contentOf(table, before) : new Map(), content),
    };
  }

  async discard(): Promise<void> {
    await discard({ dir: this.dir, files: [...this.#added.keys()] });
  }

  async #keepUnchanged(table: Snapshot, digests: SourceState['digests']): Promise<void> {
    for (const generation of new Set(this.#added.values())) {
      const of = (files: Iterable<DataFile>) =>
        [...files].filter((f) => this.#generationOf(f) === generation);
      const [removed, added] = [of(this.#removed), of(this.#added.keys())];
      const content = (files: DataFile[]) => contentOf({ ...table, files }, digests);
      const changed = new Set(changedPartitions(content(removed), content(added)));
      for (const file of removed)
        if (damageTo(table.dir, file)) changed.add(partitionKey(table, file));
      const same = (file: DataFile) => !changed.has(partitionKey(table, file));
      for (const file of removed.filter(same)) this.#removed.delete(file);
      for (const file of added.filter(same)) this.#added.delete(file);
      await discard({ dir: this.dir, files: added.filter(same) });
    }
  }

  #generationOf(file: DataFile): number {
    return this.#added.get(file) ?? this.state.ledger?.generations[file.path] ?? 0;
  }

  async #holding(table: Snapshot, paths: readonly string[], generation: number) {
    const mixed = mixedPaths(table, this.state).find((path) => paths.includes(path));
    if (mixed !== undefined) {
      const problem = `another writer has merged the rows of the files that were loaded under this name`;
      throw new MwError('MIXED_ROWS', problem, {
        file: mixed,
        hint: `They can no longer be told apart. Restore ${resolve(table.dir)} to a version before that.`,
      });
    }
    const files = table.files.filter((file) => this.#generationOf(file) === generation);
    const found = await this.session.rows<{ n: number }>(
      `select distinct ${identifier(FILE_NUMBER)} as n
       from (${scanSql({ ...table, files }, { withFileNumber: true })})
       where _file in (select unnest(${literals(paths)}))`,
    );
    return found.flatMap(({ n }) => files[n] ?? []);
  }
}

/** Once another writer has replaced a data file of a later generation, its rows are anywhere. */
export function mixedPaths(table: Snapshot | undefined, { ledger }: SourceState): string[] {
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
