/**
 * Binds a model to its inputs' columns, to find its own columns, its reach on each input, and
 * whether it is volatile.
 */
import { MwError, type Column, type Shape } from '@mw/partitioned-store';
import { SqlError, type Session } from '@mw/partitioned-store/duckdb';
import {
  bindSql,
  checkStageable,
  emptySql,
  findVolatility,
  storedColumns,
  type TreeNode,
  type Volatility,
} from '@mw/partitioned-store/duckdb/internal';
import { checkShape, withLocation } from '@mw/partitioned-store/internal';
import { columnNamed } from '../check/check.js';
import type { Band } from '../plan/reach/day-map.js';
import { lineOfCause } from '../plan/reach/explain.js';
import type { Operator } from '../plan/reach/plan-tree.js';
import { prove, type Proof } from '../plan/reach/prove.js';
import type { Cause, Origin } from '../plan/reach/relation.js';
import { checkHeaderColumns, type Model } from './model.js';
import { lineAt, locate } from './sql-file.js';
import { offsetOf } from './statement.js';

/** Which partitions of one input an output partition depends on. */
export type Reach =
  | { readonly kind: 'bands'; readonly bands: readonly Band[] }
  | { readonly kind: 'all'; readonly because: string; readonly line?: number };

export interface Binding {
  readonly shape: Shape;
  readonly reach: ReadonlyMap<string, Reach>;
  readonly origins: readonly Origin[] | undefined;
  readonly volatility: Volatility | undefined;
  /**
   * The time that was used to bind it. If the SQL reads the clock, its reach holds only for that
   * time.
   */
  readonly clock: number;
}

export async function bindModel(
  session: Session,
  model: Model,
  inputs: ReadonlyMap<string, Shape>,
  clock: number,
): Promise<Binding> {
  if (model.code) {
    const all = { kind: 'all', because: 'the model is code, not SQL' } as const;
    const reach = new Map([...inputs.keys()].map((name) => [name, all]));
    const cause = model.code.volatile;
    return {
      shape: partitioned(model, model.code.columns),
      reach,
      origins: undefined,
      volatility: cause === undefined ? undefined : { kind: 'other', cause },
      clock,
    };
  }

  // Empty tables, not views: a plan names the tables that it scans.
  for (const [name, shape] of inputs) {
    await session.define('table', name, emptySql(shape.columns));
  }
  const shape = partitioned(model, await columnsOf(session, model));
  const volatility = await findVolatility(session, model.sql);
  if (volatility) await session.setClock(clock);
  const plan = await bindSql(session, model.sql).catch((error: unknown) => {
    // DuckDB can run a few queries whose plans it can't write as JSON.
    if (error instanceof SqlError) return undefined;
    throw error;
  });

  const partitions = new Map(
    [...inputs].flatMap(([name, { partitionBy }]) =>
      partitionBy.slice(0, 1).map((c) => [name, c] as const),
    ),
  );
  const output = shape.columns.findIndex(({ name }) => name === shape.partitionBy[0]);
  const obstacle = whyUnprovable(
    model,
    volatility?.kind === 'other' ? volatility.cause : undefined,
  );
  const proof: Proof | undefined =
    output >= 0 && plan && !obstacle
      ? prove(plan as unknown as Operator, output, partitions)
      : undefined;

  const reachOn = (input: string): Reach => {
    if (output < 0) return { kind: 'all', because: `${model.name} is not partitioned` };
    if (!partitions.has(input)) return { kind: 'all', because: `${input} is not partitioned` };
    const found = proof?.reach.get(input) ??
      obstacle ?? { construct: 'a query with no plan to read' };
    if (!('construct' in found)) return { kind: 'bands', bands: found };
    return {
      kind: 'all',
      because: found.construct,
      line: lineOfCause(found, input, model.sql, model.statement),
    };
  };
  return {
    shape,
    volatility,
    clock,
    origins: proof?.origins,
    reach: new Map([...inputs.keys()].map((name) => [name, reachOn(name)])),
  };
}

async function columnsOf(session: Session, model: Model): Promise<Column[]> {
  const { file, sql, statement } = model;
  const parameter = statement.nodes.find((node) => node.class === 'PARAMETER');
  if (parameter) {
    throw new MwError('SQL', 'a model cannot have parameters', {
      file,
      line: lineAt(sql, offsetOf(parameter)),
    });
  }
  try {
    const columns = storedColumns(await session.describe(sql));
    checkShape({ columns, partitionBy: [] });
    return columns;
  } catch (error) {
    session.signal?.throwIfAborted();
    throw locate(error, model);
  }
}

function partitioned(model: Model, columns: readonly Column[]): Shape {
  const { file, header, lineOf } = model;
  checkHeaderColumns(model, { columns, partitionBy: [] });
  if (header.partition === undefined) return { columns, partitionBy: [] };

  const place = { file, line: lineOf(['partition']) };
  const partition = columnNamed({ columns }, header.partition, place);
  // DuckDB types `date_trunc('month', dt)` and `dt + interval 1 day` as timestamps.
  const shape: Shape = {
    columns: columns.map((each) =>
      each.name === partition && each.type === 'timestamp' ? { ...each, type: 'date' } : each,
    ),
    partitionBy: [partition],
  };
  try {
    checkStageable(shape);
  } catch (error) {
    throw withLocation(error, place);
  }
  return shape;
}

/** A construct that makes the reach `all` on every input, if the model has one. */
function whyUnprovable(
  { statement: { nodes } }: Model,
  volatile: string | undefined,
): Cause | undefined {
  if (volatile !== undefined) {
    const names = (node: TreeNode) => [
      node.function_name,
      ...((node.column_names ?? []) as string[]),
    ];
    const call = nodes.find((node) => names(node).includes(volatile));
    return { construct: `${volatile}, which can differ each time`, offset: call && offsetOf(call) };
  }
  // Under a collation, equal texts can be different partitions.
  return nodes.some((node) => node.class === 'COLLATE')
    ? { construct: 'COLLATE', clue: 'collate' }
    : undefined;
}
