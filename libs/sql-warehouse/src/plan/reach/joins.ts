/** Joins and unions: two relations into one. */
import { compare, comparisonsIn, isEquality, linksOf, type Comparison } from './conditions.js';
import type { Operator } from './plan-tree.js';
import {
  copyOf,
  factsOf,
  noteLost,
  originsOf,
  propagate,
  unknownTerm,
  Unprovable,
} from './relation.js';
import type { Axis, Cause, Fact, Facts, Origin, Relation, Term, Variable } from './relation.js';
import { keysOf } from './terms.js';

const NULLABLE: Cause = {
  construct: 'a partition column from the nullable side of an outer join',
  clue: 'join',
};

const pick = (columns: readonly Term[], map: readonly number[] = []) =>
  map.length === 0 ? columns : map.map((index) => columns[index] ?? unknownTerm(NULLABLE));

/** @param onlyMatches Set for a mark join whose rows are kept only where the mark is true. */
export function join(
  operator: Operator,
  left: Relation,
  right: Relation,
  onlyMatches: boolean,
): Relation {
  const kind = operator.join_type ?? 'INNER';
  const asOf = operator.type === 'LOGICAL_ASOF_JOIN';
  const unmatched: Cause = {
    construct:
      operator.type === 'LOGICAL_DELIM_JOIN' || kind === 'MARK' || kind === 'SINGLE'
        ? 'a subquery that is not tied to the partition column or a key'
        : 'a join that does not tie the partition columns to a bounded range, nor share a key',
    clue: 'join',
  };
  if (operator.delim_flipped || (asOf && kind !== 'INNER' && kind !== 'LEFT'))
    throw new Unprovable(unmatched);

  const { keys, others, both } = conditionsOf(operator, left, right, unmatched);
  let usable = [...keys, ...others];
  // The nearest row may be any distance away, but it has equal keys.
  if (asOf) usable = keys.filter(isEquality);
  // Whether `x IN (...)` is false or NULL depends on every row of the subquery. Only the conditions
  // that tie the subquery to the outer row limit which rows those are.
  if (kind === 'MARK' && !onlyMatches) {
    const correlated = operator.type === 'LOGICAL_DELIM_JOIN';
    usable = keys.filter((key) => correlated && key.operator === 'COMPARE_NOT_DISTINCT_FROM');
  }
  const matched = propagate({ ...both, links: [...both.links, ...linksOf(usable)] });

  const leftColumns = pick(left.columns, operator.left_projection_map);
  const columns = [...leftColumns, ...pick(right.columns, operator.right_projection_map)];
  const fromLeft = (shown: readonly Term[]) =>
    noteLost({ ...keepLeft(left, right, matched), columns: shown }, unmatched);
  switch (kind) {
    case 'INNER':
      return asOf ? fromLeft(columns) : { ...matched, columns };
    case 'LEFT':
    case 'SINGLE':
      return fromLeft(columns);
    case 'SEMI':
    case 'ANTI':
      return fromLeft(leftColumns);
    case 'MARK':
      return fromLeft([...leftColumns, unknownTerm(unmatched)]);
    case 'FULL':
      return noteLost({ ...fullJoin(left, right, both, keys), columns }, unmatched);
    default:
      throw new Unprovable(unmatched);
  }
}

/** The comparisons between a join's sides, its other conditions, and the cross product. */
export function conditionsOf(
  { conditions = [], condition }: Operator,
  left: Relation,
  right: Relation,
  cause: Cause = NULLABLE,
) {
  const both = product(left, right, cause);
  const keys = conditions.flatMap((each) =>
    each.right ? compare(each.comparison, [each.left, left], [each.right, right]) : [],
  );
  const whole = [
    ...conditions.flatMap((each) => (each.right ? [] : each.left)),
    ...(condition ? [condition] : []),
  ];
  return { keys, both, others: whole.flatMap((each) => comparisonsIn(each, both)) };
}

const variablesOf = ({ facts, columns }: Relation) =>
  new Set([...facts.keys(), ...columns.map(({ variable }) => variable)]);

/** The cross product. A value from one side says nothing about the scans of the other side. */
function product(left: Relation, right: Relation, cause: Cause): Relation {
  const facts = new Map<Variable, Facts>();
  for (const [own, other] of [
    [left, right],
    [right, left],
  ] as const) {
    const across = other.axes.map((axis): [Axis, Fact] => [axis, other.lost.get(axis) ?? cause]);
    for (const variable of variablesOf(own))
      facts.set(variable, new Map([...(own.facts.get(variable) ?? []), ...across]));
  }
  return {
    facts,
    columns: [...left.columns, ...right.columns],
    timezone: left.timezone,
    axes: [...left.axes, ...right.axes],
    links: [...left.links, ...right.links],
    lost: new Map([...left.lost, ...right.lost]),
    origins: new Map([...left.origins, ...right.origins]),
    merged: new Map([...left.merged, ...right.merged]),
  };
}

const nullable = (axes: readonly Axis[]): Facts => new Map(axes.map((axis) => [axis, NULLABLE]));

/**
 * A join that keeps every left row. The condition limits which right rows matter, but removes no
 * left row. So it adds no facts about the left scans, and no links.
 */
function keepLeft(left: Relation, right: Relation, matched: Relation): Relation {
  const facts = new Map<Variable, Facts>();
  for (const variable of variablesOf(left)) {
    const onRight = [...(matched.facts.get(variable) ?? [])].filter(([axis]) =>
      right.axes.includes(axis),
    );
    facts.set(variable, new Map([...(left.facts.get(variable) ?? []), ...onRight]));
  }
  for (const variable of variablesOf(right)) facts.set(variable, nullable(matched.axes));
  return { ...matched, facts, links: left.links, origins: left.origins };
}

/** Either side may be NULL, so only the `coalesce` of two equal keys says where a row belongs. */
function fullJoin(
  left: Relation,
  right: Relation,
  both: Relation,
  keys: readonly Comparison[],
): Relation {
  const facts = new Map([...variablesOf(both)].map((variable) => [variable, nullable(both.axes)]));
  const origins = new Map<Variable, Origin[]>();
  const merged = new Map(both.merged);
  const ofLeft = variablesOf(left);
  const ofRight = variablesOf(right);
  for (const key of keys.filter(isEquality)) {
    if (ofRight.has(key.left.variable) || ofLeft.has(key.right.variable)) continue;
    if (key.left.upper ?? key.right.upper) continue;
    const { variable } = copyOf([key.left, key.right], NULLABLE);
    facts.set(variable, new Map([...factsOf(left, key.left), ...factsOf(right, key.right)]));
    merged.set(variable, [...keysOf(key.left, left), ...keysOf(key.right, right)]);
    const a = originsOf(left, key.left);
    const b = originsOf(right, key.right);
    if (a && b) origins.set(variable, [...a, ...b]);
  }
  return { ...both, facts, origins, merged, links: [] };
}

/**
 * `UNION`, `EXCEPT` and `INTERSECT`. The output rows with a given value depend only on each
 * branch's rows with that value.
 */
export function combine(branches: readonly Relation[], count: number, timezone: string): Relation {
  const facts = new Map<Variable, Facts>();
  const origins = new Map<Variable, Origin[]>();
  const cause = { construct: 'a union whose branches do not all keep the partition column' };
  const columns = Array.from({ length: count }, (_, index) => {
    const parts = branches.map(
      (branch) => [branch, branch.columns[index] ?? unknownTerm(cause)] as const,
    );
    const terms = parts.map(([, part]) => part);
    const term = copyOf(terms, cause);
    const label = terms[0]?.label;
    // The facts of a period's name are about days, and those of other text are not.
    if (terms.some((part) => part.label !== label)) return term;
    const known = parts.flatMap(([branch, part]) => factsOf(branch, part));
    const sources = parts.map(([branch, part]) => originsOf(branch, part));
    facts.set(term.variable, new Map(known));
    if (sources.every((each) => each !== undefined)) origins.set(term.variable, sources.flat());
    return { ...term, label, midnight: terms.every((part) => part.midnight) };
  });
  const axes = branches.flatMap((branch) => branch.axes);
  const lost = new Map(branches.flatMap((branch) => [...branch.lost]));
  return { columns, timezone, axes, facts, lost, origins, links: [], merged: new Map() };
}
