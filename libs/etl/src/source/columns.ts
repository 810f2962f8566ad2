/** The declared columns, with what DuckDB makes of each one's `sql` and `format`. */
import { MwError, type Column, type DataType, type Shape } from '@mw/partitioned-store';
import { SqlError, type Session } from '@mw/partitioned-store/duckdb';
import { identifier, nodesOf, parseSql, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { didYouMean } from '@mw/partitioned-store/internal';
import type { InspectedFile } from '../files/inspect.js';
import { parseTemporal } from '../rows/casts/temporal.js';
import { storedType } from './column-type.js';
import type { Source, SourceColumn } from './declaration.js';

/** Every source has these, after its own. */
export const LINEAGE: readonly Column[] = [
  { name: '_file', type: 'string' },
  { name: '_row', type: 'long' },
];

/** Under `on_change: keep`, counts the contents that a path has had, from 1. */
export const FILE_VERSION: Column = { name: '_file_version', type: 'long' };

/** A column, with where its values come from. */
export interface DeclaredColumn extends SourceColumn {
  /** Whether a header may feed it. A derived column takes one only if its `sql` reads its name. */
  readonly fromFile: boolean;
  /** The columns that its `sql` reads. */
  readonly reads: readonly string[];
  /** The DuckDB type that its `sql` gives. */
  readonly gives?: string;
  /** Some file's path has a folder such as `name=value`, which feeds it if the file does not. */
  readonly inFolders?: boolean;
}

/** A fault in one column's declaration. `column` lets a caller find its line. */
export class ColumnError extends MwError {
  constructor(
    readonly column: string,
    problem: string,
    hint?: string,
  ) {
    super('BAD_SOURCE', `the column ${column}: ${problem}`, { hint });
  }
}

/** The table's shape, given its undeclared columns. */
export function shapeOf(source: Source, extras: ReadonlyMap<string, DataType> = new Map()): Shape {
  const others = Array.from(extras, ([name, type]) => ({ name, type }));
  // Sorted, so that the order in which files arrive doesn't show. If they are all there is, as filed.
  if (source.columns.length > 0) others.sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    columns: [
      ...source.columns.map(({ name, type }) => ({ name, type: storedType(type) })),
      ...others,
      ...LINEAGE,
      ...(source.on_change === 'keep' ? [FILE_VERSION] : []),
    ],
    partitionBy: source.partition === undefined ? [] : [source.partition],
  };
}

/** @param files Those that the columns will be read from, since their folders may feed some. */
export async function declareColumns(
  session: Session,
  source: Source,
  files: readonly Pick<InspectedFile, 'constants'>[] = [],
): Promise<DeclaredColumn[]> {
  const inFolders = new Set(files.flatMap(({ constants = [] }) => constants.map((c) => c.name)));
  const { columns } = shapeOf({ ...source, on_change: undefined });
  const blank = columns.map(({ name, type }) => `null::${sqlType(type)} as ${identifier(name)}`);
  const declared: DeclaredColumn[] = [];
  for (const column of source.columns) {
    try {
      if (column.format) {
        const parse = parseTemporal(`'0'`, 'timestamp', [column.format], session.timezone);
        await session.describe(`select ${parse}`);
      }
      declared.push(await declare(session, column, columns, `(select ${blank.join(', ')})`));
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      const { name, error_subtype: kind } = error.facts;
      if (kind !== 'COLUMN_NOT_FOUND' || !name) throw new ColumnError(column.name, error.problem);
      const hint = didYouMean(
        name,
        columns.map((each) => each.name),
      );
      throw new ColumnError(column.name, `its sql reads ${name}, which is not declared`, hint);
    }
  }
  return declared.map((column) => ({ ...column, inFolders: inFolders.has(column.name) }));
}

async function declare(
  session: Session,
  column: SourceColumn,
  scope: readonly Column[],
  blankRow: string,
): Promise<DeclaredColumn> {
  if (column.sql === undefined) return { ...column, fromFile: true, reads: [] };
  const { statements } = await parseSql(session, `select ${column.sql}`);
  const nodes = nodesOf(statements);
  if (nodes.filter((node) => node.type === 'SELECT_NODE').length > 1) {
    const hint = 'Put the rest in a model.';
    throw new ColumnError(column.name, 'its sql must be one expression over one row', hint);
  }
  const named = new Set(
    nodes.flatMap((node) => (node.column_names ?? []) as string[]).map((n) => n.toLowerCase()),
  );
  const reads = scope.map(({ name }) => name).filter((name) => named.has(name.toLowerCase()));
  const [result] = await session.describe(`select try((${column.sql}\n)) from ${blankRow}`);
  const fromFile = reads.includes(column.name) || Boolean(column.header ?? column.aliases?.length);
  return { ...column, fromFile, reads, gives: result?.type.toString() };
}

/** The derived columns, each after those that it reads. */
export function derivationOrder(columns: readonly DeclaredColumn[]): DeclaredColumn[] {
  let waiting = columns.filter((column) => column.sql !== undefined);
  const order: DeclaredColumn[] = [];
  for (let [first] = waiting; first; [first] = waiting) {
    const others = waiting;
    const ready = waiting.filter((column) =>
      others.every((other) => other === column || !column.reads.includes(other.name)),
    );
    if (ready.length === 0) {
      const names = waiting.map(({ name }) => name).join(', ');
      throw new ColumnError(first.name, `the sql of ${names} read each other in a circle`);
    }
    order.push(...ready);
    waiting = waiting.filter((column) => !ready.includes(column));
  }
  return order;
}
