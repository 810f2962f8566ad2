/**
 * Splits a select that aggregates in two: one that computes its groups and aggregates, and one that
 * gives the same result from those. Whatever is misjudged here leaves SQL that does not bind.
 */
import type { TreeNode } from '@mw/partitioned-store/duckdb/internal';
import {
  bareName,
  column,
  expressionsIn,
  isExpression,
  isSameExpression,
  replaced,
  type Expression,
  type Select,
} from './query-tree.js';

/** The aggregates whose results over parts can be combined, and the function that does so. */
const COMBINED_BY = new Map([
  ['count', 'sum'],
  ['count_star', 'sum'],
  ['sum', 'sum'],
  ['min', 'min'],
  ['max', 'max'],
  ['bool_and', 'bool_and'],
  ['bool_or', 'bool_or'],
]);

/** What a select computes from the rows that it reads. */
export interface Aggregation {
  readonly select: Select;
  readonly groups: readonly Expression[];
  readonly calls: readonly Expression[];
  /** Whether the results for parts of a group give the result for all of it. */
  readonly isCombinable: boolean;
}

const laterParts = ({ select_list, having, qualify, modifiers }: Select) => ({
  select_list,
  having,
  qualify,
  modifiers,
});

const nameOf = ({ function_name: name = '' }: Expression) => name.toLowerCase();

const isPlainDistinct = ({ modifiers }: Select) =>
  modifiers.some(
    (each) =>
      each.type === 'DISTINCT_MODIFIER' && (each.distinct_on_targets as unknown[]).length === 0,
  );

/** @param aggregates The names of the aggregate functions that the query calls. */
export function callsIn(tree: unknown, aggregates: ReadonlySet<string>): Expression[] {
  const isCall = (node: Expression) =>
    node.class === 'FUNCTION' && (aggregates.has(nameOf(node)) || COMBINED_BY.has(nameOf(node)));
  return expressionsIn(tree).filter(isCall);
}

export function aggregates(select: Select, names: ReadonlySet<string>): boolean {
  const hasGroups = select.group_expressions.length > 0 || isPlainDistinct(select);
  return hasGroups || callsIn(laterParts(select), names).length > 0;
}

/** @param available The names of the columns that it selects from, in lower case. */
export function readAggregation(
  select: Select,
  names: ReadonlySet<string>,
  available: ReadonlySet<string>,
): Aggregation | undefined {
  const { select_list: items, group_expressions: written } = select;
  const found = callsIn(laterParts(select), names);
  const calls = found.filter(
    (call, n) => found.findIndex((each) => isSameExpression(each, call)) === n,
  );
  const isGroup = (item: Expression) => {
    const parts = expressionsIn(item);
    const isComputedLater =
      callsIn(item, names).length > 0 || parts.some((each) => each.class === 'WINDOW');
    return !isComputedLater && parts.some((each) => each.column_names);
  };
  const itemOf = (group: Expression) => {
    const name = bareName(group);
    const position = (group.literal as { kind: string; text: string } | undefined) ?? {
      kind: '',
      text: '',
    };
    if (position.kind === 'INTEGER') return items[Number(position.text) - 1];
    return name === undefined || available.has(name)
      ? group
      : items.find(({ alias }) => alias.toLowerCase() === name);
  };
  const byAll = select.aggregate_handling === 'FORCE_AGGREGATES';
  const onlyDistinct = !byAll && written.length + calls.length === 0;
  const groups = byAll ? items.filter(isGroup) : onlyDistinct ? items : written.map(itemOf);
  if (
    !groups.every((group) => group !== undefined) ||
    (onlyDistinct && (select.qualify ?? select.having))
  )
    return undefined;

  // Whether such a name means the column or the alias depends on the clause that it is in.
  const isAmbiguous = (item: Expression) =>
    groups.some(
      (group) =>
        group.column_names?.at(-1)?.toLowerCase() === item.alias.toLowerCase() &&
        !isSameExpression(group, item, true),
    );
  const inner = new Set(expressionsIn([groups, found]));
  const isOpaque = (node: Expression) =>
    node.class === 'STAR' || (node.class === 'LAMBDA' && !inner.has(node));
  if (
    items.some(isAmbiguous) ||
    hasUnclearColumn(select, groups, available) ||
    expressionsIn([items, select.having, select.qualify]).some(isOpaque)
  )
    return undefined;
  const isCombinable = calls.every(
    (call) =>
      COMBINED_BY.has(nameOf(call)) && call.distinct !== true && (call.arguments?.length ?? 0) <= 1,
  );
  return select.group_sets.length > 1 && !isCombinable
    ? undefined
    : { select, groups, calls, isCombinable };
}

/** Whether a column that is written one way might be taken for a group's column that it is not. */
function hasUnclearColumn(
  select: Select,
  groups: readonly Expression[],
  available: ReadonlySet<string>,
): boolean {
  const grouped = expressionsIn(groups).filter((node) => node.column_names);
  const isField = ({ column_names: names = [] }: Expression) =>
    names.slice(0, -1).some((name) => available.has(name.toLowerCase()));
  return expressionsIn([groups, laterParts(select)]).some((node) => {
    const like = grouped.filter((each) => isSameExpression(each, node, true));
    const unlike = like.filter((each) => !isSameExpression(each, node));
    const hasTwo = like.some((each) => !isSameExpression(each, like[0]));
    const isUnclear = unlike.length > 0 && (hasTwo || [node, ...unlike].some(isField));
    return isUnclear || node.class === 'POSITIONAL_REFERENCE';
  });
}

const groupName = (n: number) => `mw$group${n}`;
const callName = (n: number) => `mw$total${n}`;

/** @param part A column to group by as well, so that each group is kept in parts. */
export function innerSelect({ select, groups, calls }: Aggregation, part?: Expression): Select {
  const keys = [
    ...groups.map((group, n) => ({ ...group, alias: groupName(n) })),
    ...(part ? [{ ...part, alias: 'mw$part' }] : []),
  ];
  return {
    ...select,
    select_list: [...keys, ...calls.map((call, n) => ({ ...call, alias: callName(n) }))],
    group_expressions: keys.map(({ alias }) => column(alias)),
    group_sets: keys.length > 0 ? [keys.map((_, n) => n)] : [],
    aggregate_handling: 'STANDARD_HANDLING',
    having: null,
    qualify: null,
    modifiers: [],
  };
}

/** For each aggregate, SQL that gives it from the rows of {@link innerSelect}. */
export function combiningSql({ calls, isCombinable }: Aggregation): string[] {
  return calls.map((call, n) => {
    const total = `${(isCombinable && COMBINED_BY.get(nameOf(call))) || 'first'}("${callName(n)}")`;
    return /^count(_star)?$/.test(nameOf(call)) ? `coalesce(${total}, 0)::bigint` : total;
  });
}

/**
 * @param kept A parsed `select <combiningSql> from <the rows of innerSelect>`.
 */
export function outerSelect({ select, groups, calls }: Aggregation, kept: Select): Select {
  const rewrite = (node: TreeNode): TreeNode | undefined => {
    if (!isExpression(node)) return undefined;
    const group = groups.findIndex(
      (each) => each.class !== 'CONSTANT' && isSameExpression(each, node, true),
    );
    const call = calls.findIndex((each) => isSameExpression(each, node));
    const value = group >= 0 ? column(groupName(group)) : kept.select_list[call];
    if (value) return { ...value, alias: node.alias };
    return node.class === 'SUBQUERY'
      ? { ...node, child: replaced(node.child, rewrite) }
      : undefined;
  };
  // A column that is selected as it is keeps its name.
  const named = select.select_list.map((item) => ({
    ...item,
    alias: item.alias || (item.column_names?.at(-1) ?? ''),
  }));
  const all = groups.length > 0 ? [groups.map((_, n) => n)] : [];
  return {
    ...select,
    ...replaced(laterParts({ ...select, select_list: named }), rewrite),
    from_table: kept.from_table,
    where_clause: null,
    group_expressions: groups.map((_, n) => column(groupName(n))),
    group_sets: select.group_sets.length > 0 ? select.group_sets : all,
    aggregate_handling: 'STANDARD_HANDLING',
  };
}

/** The SQL of a select over `rows`, which are those of {@link innerSelect}, for {@link ungroupedSelect}. */
export function uncombinedSql({ calls }: Aggregation, rows: string): string {
  const list = [...calls.map((_, n) => `"${callName(n)}"`), '"mw$row"'];
  return `select ${list.join(', ')} from (select *, 0 as "mw$row" from (${rows}))`;
}

/**
 * A select that binds only if every aggregate is among the calls. A macro such as `geomean` hides
 * one, which would then run over the kept rows.
 * @param kept A parsed {@link uncombinedSql}.
 */
export function ungroupedSelect(aggregation: Aggregation, kept: Select): Select {
  const row = column('mw$row');
  const outer = replaced(outerSelect(aggregation, kept), ({ type, alias }) =>
    type === 'GROUPING_FUNCTION' ? { ...row, alias } : undefined,
  );
  return {
    ...outer,
    select_list: [...outer.select_list, outer.having ?? row, row],
    group_expressions: [],
    group_sets: [],
    having: null,
  };
}
