/** Which columns of its inputs a query's rows depend on. A `select *` alone reads nothing. */
import { nodesOf } from '@mw/partitioned-store/duckdb/internal';
import { tableOf, type Expression, type Operator } from './plan-tree.js';

/** The names of some columns, by table. */
export type ColumnsByTable = ReadonlyMap<string, ReadonlySet<string>>;

export interface ColumnsRead {
  /** A change to any other column changes no row of the result. */
  readonly read: ColumnsByTable;
  /** Those that rows are filtered, joined, grouped or ordered by. */
  readonly compared: ColumnsByTable;
}

type InputColumn = readonly [table: string, column: string];

/** For each column of an operator, the input columns that its value is computed from. */
type Lineage = readonly ReadonlySet<InputColumn>[];

/** An operator or a column reference whose meaning is not known here. */
class UnknownForm extends Error {}

export function columnsRead(plan: Operator): ColumnsRead {
  const compared = new Set<InputColumn>();
  try {
    const output = lineageOf(plan, compared, new Map());
    const read = [...compared, ...output.flatMap((columns) => [...columns])];
    return { read: byTable(read), compared: byTable(compared) };
  } catch (error) {
    if (!(error instanceof UnknownForm)) throw error;
    const named = byTable((nodesOf(plan) as unknown as Operator[]).flatMap(scanned));
    return { read: named, compared: named };
  }
}

function byTable(columns: Iterable<InputColumn>): ColumnsByTable {
  const tables = new Map<string, Set<string>>();
  for (const [table, name] of columns)
    tables.set(table, (tables.get(table) ?? new Set()).add(name));
  return tables;
}

function scanned(operator: Operator): InputColumn[] {
  const table = tableOf(operator);
  const { column_indexes: read = [], names = [] } = operator;
  return table === undefined ? [] : read.map(({ index }) => [table, names[index] ?? '']);
}

function lineageOf(
  operator: Operator,
  compared: Set<InputColumn>,
  ctes: Map<number | undefined, Lineage>,
): Lineage {
  const { children, expressions = [], ...own } = operator;
  const kind = operator.type.replace('LOGICAL_', '');
  const inputs = children.map((child, n) => {
    const lineage = lineageOf(child, compared, ctes);
    if (kind === 'MATERIALIZED_CTE' && n === 0) ctes.set(operator.table_index, lineage);
    return lineage;
  });
  const [first = [], second = []] = inputs;
  const blank = (count = 0) => Array.from({ length: count }, () => new Set<InputColumn>());
  const of = (part: unknown, row = first) => sourcesOf(part, row);
  const use = (...sets: ReadonlySet<InputColumn>[]) => {
    for (const set of sets) for (const column of set) compared.add(column);
  };
  const kept = (row: Lineage, map: readonly number[] = []) =>
    map.length === 0 ? row : map.map((index) => row[index] ?? unknown());

  switch (kind) {
    case 'GET':
      use(...first);
      if (tableOf(operator) !== undefined) return scanned(operator).map((each) => new Set([each]));
      return [
        ...blank(operator.column_indexes?.length),
        ...blank(operator.projected_input?.length),
      ];
    case 'DUMMY_SCAN':
      return blank(1);
    case 'EMPTY_RESULT':
      return blank(operator.return_types?.length);
    // Its values are those of a join's conditions, which count as compared.
    case 'DELIM_GET':
      return blank(operator.chunk_types?.length);
    case 'EXPRESSION_GET':
      use(of(expressions));
      return blank(operator.expr_types?.length);
    case 'PROJECTION':
      return expressions.map((each) => of(each));
    case 'FILTER':
    case 'ORDER_BY':
    case 'DISTINCT':
    case 'LIMIT':
      use(of([expressions, own]));
      return kept(first, [...(operator.projection_map ?? []), ...(operator.projections ?? [])]);
    case 'UNNEST':
      use(of(expressions));
      return [...first, ...blank(expressions.length)];
    case 'WINDOW':
      use(of(expressions.map(({ partitions, orders }) => [partitions, orders])));
      return [...first, ...expressions.map((each) => of(each))];
    case 'AGGREGATE_AND_GROUP_BY': {
      const groups = (operator.groups ?? []).map((each) => of(each));
      use(...groups);
      const flags = blank(operator.grouping_functions?.length);
      return [...groups, ...expressions.map((each) => of(each)), ...flags];
    }
    case 'CROSS_PRODUCT':
    case 'COMPARISON_JOIN':
    case 'ANY_JOIN':
    case 'DELIM_JOIN':
    case 'ASOF_JOIN': {
      const { join_type: type = 'INNER', conditions = [], condition } = operator;
      if (operator.delim_flipped ?? false) return unknown();
      const both = [...first, ...second];
      for (const { left, right } of conditions)
        use(of(left, right ? first : both), of(right, second));
      use(of(condition, both), of(operator.duplicate_eliminated_columns));
      const left = kept(first, operator.left_projection_map);
      if (type === 'SEMI' || type === 'ANTI') return left;
      if (type === 'MARK') return [...left, ...blank(1)];
      if (!['INNER', 'LEFT', 'RIGHT', 'FULL', 'SINGLE'].includes(type)) return unknown();
      return [...left, ...kept(second, operator.right_projection_map)];
    }
    case 'UNION':
    case 'EXCEPT':
    case 'INTERSECT': {
      const columns = first.map(
        (_, n) => new Set(inputs.flatMap((row) => [...(row[n] ?? unknown())])),
      );
      if (kind !== 'UNION' || operator.setop_all !== true) use(...columns);
      return columns;
    }
    case 'MATERIALIZED_CTE':
      return second;
    case 'CTE_REF': {
      const columns = ctes.get(operator.cte_index);
      return columns && columns.length === operator.chunk_types?.length ? columns : unknown();
    }
    default:
      return unknown();
  }
}

function unknown(): never {
  throw new UnknownForm();
}

/** A lambda's body refers to its own arguments. The columns that it uses are passed beside it. */
function sourcesOf(part: unknown, row: Lineage): Set<InputColumn> {
  const found = new Set<InputColumn>();
  const visit = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    const { expression_class: kind, index } = value as Expression;
    if (kind === 'BOUND_COLUMN_REF') unknown();
    if (kind === 'BOUND_REF') for (const each of row[index ?? -1] ?? unknown()) found.add(each);
    for (const [key, inner] of Object.entries(value)) if (key !== 'lambda_expr') visit(inner);
  };
  visit(part);
  return found;
}
