/** The parts of DuckDB's parse tree that are rewritten to keep a query's aggregates. */
import { nodesOf, type TreeNode } from '@mw/partitioned-store/duckdb/internal';

export interface Cte {
  readonly key: string;
  readonly value: TreeNode;
}

export interface Query extends TreeNode {
  readonly type: string;
  readonly cte_map: { readonly map: readonly Cte[] };
}

export interface Select extends Query {
  readonly select_list: readonly Expression[];
  readonly from_table: TreeNode;
  readonly where_clause: Expression | null;
  readonly group_expressions: readonly Expression[];
  readonly group_sets: readonly (readonly number[])[];
  readonly aggregate_handling: string;
  readonly having: Expression | null;
  readonly qualify: Expression | null;
  readonly modifiers: readonly TreeNode[];
}

export interface Expression extends TreeNode {
  readonly class: string;
  readonly alias: string;
  readonly column_names?: readonly string[];
  readonly function_name?: string;
  readonly arguments?: readonly unknown[];
}

export const isExpression = (node: TreeNode): node is Expression => typeof node.class === 'string';

export const column = (...names: string[]): Expression => ({
  class: 'COLUMN_REF',
  type: 'COLUMN_REF',
  alias: '',
  column_names: names,
});

/** The name of an unqualified column, in lower case. */
export const bareName = ({ column_names: names }: Expression): string | undefined =>
  names?.length === 1 ? names[0]?.toLowerCase() : undefined;

/** A copy of a tree. Where `replace` gives a node, that takes the place of the one it was given. */
export function replaced<T>(tree: T, replace: (node: TreeNode) => TreeNode | undefined): T {
  if (typeof tree !== 'object' || tree === null) return tree;
  if (Array.isArray(tree)) return tree.map((each: unknown) => replaced(each, replace)) as T;
  const copy = () =>
    Object.fromEntries(Object.entries(tree).map(([key, value]) => [key, replaced(value, replace)]));
  return (replace(tree as TreeNode) ?? copy()) as T;
}

/** The expressions of one query level, parents first. Those inside subqueries are left out. */
export function expressionsIn(tree: unknown): Expression[] {
  const inner = new Set(nodesOf(tree).flatMap((node) => nodesOf(node.subquery)));
  return nodesOf(tree).flatMap((node) => (isExpression(node) && !inner.has(node) ? node : []));
}

/**
 * Whether two expressions are the same, but for their aliases.
 * @param loosely Take `t.c` for `c`. They can differ, as after an outer join with `USING`.
 */
export function isSameExpression(a: unknown, b: unknown, loosely = false): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  const [x, y] = [a, b] as [Expression, Expression];
  if (x.column_names && y.column_names) {
    const [short = '', long = ''] = [x.column_names, y.column_names]
      .toSorted((p, q) => p.length - q.length)
      .map((names) => JSON.stringify(names).toLowerCase().slice(1));
    return short === long || (loosely && long.endsWith(`,${short}`));
  }
  const keys = new Set([...Object.keys(x), ...Object.keys(y)]);
  return [...keys].every(
    (key) => /^(alias|query_location)/.test(key) || isSameExpression(x[key], y[key], loosely),
  );
}

/** A select inside a query, and the common table expressions that it can name. */
export interface Placed {
  readonly select: Select;
  readonly ctes: readonly Cte[];
}

/** The selects of a query, each before those that it reads. */
export function selectsIn(root: Query): Placed[] {
  const find = (tree: unknown, outer: readonly Cte[]): Placed[] => {
    if (typeof tree !== 'object' || tree === null) return [];
    const { cte_map: own, ...rest } = tree as Partial<Query>;
    if (rest.type === 'RECURSIVE_CTE_NODE') return [];
    const added = own?.map ?? [];
    // One list of them can't hold two of the same name.
    if (added.some(({ key }) => outer.some((cte) => cte.key.toLowerCase() === key.toLowerCase())))
      return [];
    const ctes = [...outer, ...added];
    return [
      ...(rest.type === 'SELECT_NODE' ? [{ select: tree as Select, ctes }] : []),
      ...Object.values(rest).flatMap((part) => find(part, ctes)),
      ...added
        .map((cte, n) => find(cte.value, [...outer, ...added.slice(0, n)]))
        .reverse()
        .flat(),
    ];
  };
  return find(root, []);
}

/** A query with just those of `ctes` that it needs. */
export function withCtes<T extends Query>(query: T, ctes: readonly Cte[]): T {
  const body = { ...query, cte_map: { map: [] } };
  const namesIn = (tree: unknown) =>
    nodesOf(tree).flatMap(({ type, schema_name: schema, table_name: name }) =>
      type === 'BASE_TABLE' && schema === '' ? String(name).toLowerCase() : [],
    );
  const named = new Set(namesIn(body));
  const needed: Cte[] = [];
  for (const cte of ctes.toReversed()) {
    if (!named.has(cte.key.toLowerCase())) continue;
    needed.unshift(cte);
    for (const name of namesIn(cte.value)) named.add(name);
  }
  return { ...body, cte_map: { map: needed } };
}
