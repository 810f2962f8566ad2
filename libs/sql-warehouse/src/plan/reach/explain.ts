/** Describes a reach in words, and finds the line of SQL that made it `all`. */
import { nodesOf, type TreeNode } from '@mw/partitioned-store/duckdb/internal';
import { lineAt } from '../../model/sql-file.js';
import { offsetOf, type Statement } from '../../model/statement.js';
import { apply, dayNumber, type Band, type Unit } from './day-map.js';
import { frameText } from './plan-tree.js';
import type { Cause } from './relation.js';

/** Four years hold every alignment of weeks, months and leap days that matters to a description. */
const DAYS = Array.from({ length: 1461 }, (_, n) => dayNumber('2024-01-01') + n);
const UNITS: readonly Unit[] = ['week', 'month', 'quarter', 'year'];

export function describeBands(bands: readonly Band[]): string {
  return [...new Set(bands.map(describeBand))].join(' and ');
}

function describeBand({ from, to }: Band): string {
  const spans = DAYS.map((day) => ({ day, first: apply(from, day), last: apply(to, day) })).filter(
    ({ first, last }) => first <= last,
  );
  if (spans.length === 0) return 'no partition';
  const befores = spans.map((s) => s.first - s.day);
  const afters = spans.map((s) => s.last - s.day);
  const before = Math.min(...befores);
  const after = Math.max(...afters);
  if (before === 0 && after === 0) return 'the same partition';
  const unit = UNITS.find((each) =>
    spans.every(
      ({ day, first, last }) =>
        first === apply([{ startOf: each }], day) && last === apply([{ endOf: each }], day),
    ),
  );
  if (unit) return `the same ${unit}`;
  const signed = (days: number) => (days > 0 ? `+${days}` : String(days));
  if (before === after) return `day ${signed(before)}`;
  const steady = before === Math.max(...befores) && after === Math.min(...afters);
  return `${steady ? '' : 'at most '}days ${signed(before)} to ${signed(after)}`;
}

/**
 * The line of the SQL that a cause refers to. A plan records few positions, so most are looked up
 * in the parse tree.
 */
export function lineOfCause(
  cause: Cause,
  table: string,
  sql: string,
  statement: Statement,
): number {
  const own = offsetOf({ query_location: cause.offset });
  const offsets = nodesOf(written(cause, table, statement.nodes)).map(offsetOf);
  const offset = own ?? offsets.find((each) => each !== undefined);
  return offset === undefined ? (statement.tables.get(table) ?? 1) : lineAt(sql, offset);
}

function written({ clue, name, frame }: Cause, table: string, nodes: readonly TreeNode[]): unknown {
  const sameName = (node: TreeNode) =>
    String(node.function_name).replace('_star', '') === name?.replace('_star', '');
  const reads = (tree: unknown) => mentions(tree, table, nodes);
  const selects = nodes.filter((node) => node.type === 'SELECT_NODE' && reads(node.from_table));
  const modifier = (type: RegExp) => (node: TreeNode) =>
    (node.modifiers as TreeNode[]).filter((each) => type.test(String(each.type)));
  switch (clue) {
    case 'window': {
      const windows = nodes.filter((node) => node.class === 'WINDOW' && sameName(node));
      return windows.find((node) => frameText(node) === frame) ?? windows;
    }
    case 'group': {
      const groups = selects.map((node) => node.group_expressions as unknown[]);
      if (name === undefined) return groups;
      const ungrouped = selects.filter((_, n) => groups[n]?.length === 0);
      return nodesOf(ungrouped.map((node) => node.select_list)).filter(sameName);
    }
    case 'distinct':
      return selects
        .filter((node) => modifier(/^DISTINCT/)(node).length > 0)
        .map((node) => node.select_list);
    case 'limit':
      return nodes
        .filter((node) => Array.isArray(node.modifiers) && reads(node))
        .map(modifier(/^LIMIT/));
    case 'collate':
      return nodes.filter((node) => node.class === 'COLLATE');
    case 'join': {
      const joins = nodes.filter((node) => node.type === 'JOIN' && reads(node));
      const subqueries = nodes.filter((node) => node.class === 'SUBQUERY' && reads(node));
      const found = joins.findLast((node) => reads(node.right)) ?? joins.at(-1);
      return subqueries[0] ?? found?.right;
    }
    case 'computed':
    case undefined:
      return undefined;
  }
}

/** Whether part of a tree reads `table`, itself or through CTEs. */
function mentions(
  tree: unknown,
  table: string,
  all: readonly TreeNode[],
  seen = new Set<string>(),
): boolean {
  return nodesOf(tree).some((node) => {
    if (node.type !== 'BASE_TABLE') return false;
    const name = (node.qualified_name as { path: string[] }).path.join('.').toLowerCase();
    if (name === table) return true;
    if (seen.has(name)) return false;
    seen.add(name);
    const ctes = all.filter(
      (each) => typeof each.key === 'string' && each.key.toLowerCase() === name,
    );
    return mentions(ctes, table, all, seen);
  });
}
