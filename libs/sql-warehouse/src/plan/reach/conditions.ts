/** The links that a filter or join condition puts between the values of a row. */
import { chain, earliest, latest, SAME, type DayMap } from './day-map.js';
import { functionName, type Expression } from './plan-tree.js';
import type { Link, Relation, Term, Variable } from './relation.js';
import { constantDays, constantUnit, isDay, termOf, typeOf } from './terms.js';

type Scope = Pick<Relation, 'columns' | 'merged'>;

/** A comparison that is true of every row that passes. */
export interface Comparison {
  readonly left: Term;
  readonly right: Term;
  readonly operator: string;
  /** Both sides are whole days. Otherwise only equality means anything. */
  readonly days: boolean;
}

export const isEquality = ({ operator }: Comparison): boolean =>
  operator === 'COMPARE_EQUAL' || operator === 'COMPARE_NOT_DISTINCT_FROM';

/** Types in which equal values always belong to the same partition. */
const EXACT = ['VARCHAR', 'BOOLEAN', 'TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'];

export function compare(
  operator: string,
  [a, aScope]: readonly [Expression, Scope],
  [b, bScope]: readonly [Expression, Scope],
): Comparison[] {
  const gap = dayGap(a, aScope);
  const reverseGap = dayGap(b, bScope);
  const limit = constantDays(b);
  const reverseLimit = constantDays(a);
  const shifted = (term: Term, days: number) => ({ ...term, map: chain(term.map, [days]) });
  if (gap && limit !== undefined) {
    return [{ operator, left: gap.later, right: shifted(gap.earlier, limit), days: true }];
  }
  if (reverseGap && reverseLimit !== undefined) {
    return [
      {
        operator,
        left: shifted(reverseGap.earlier, reverseLimit),
        right: reverseGap.later,
        days: true,
      },
    ];
  }
  const left = termOf(a, aScope);
  const right = termOf(b, bScope);
  const days = isDay(left, a) && isDay(right, b);
  return days || (typeOf(a) === typeOf(b) && EXACT.includes(typeOf(a)))
    ? [{ operator, left, right, days }]
    : [];
}

/** The comparisons among the parts of a condition that `AND` joins. */
export function comparisonsIn(condition: Expression, scope: Scope): Comparison[] {
  const children = condition.children ?? [];
  if (condition.type === 'CONJUNCTION_AND')
    return children.flatMap((part) => comparisonsIn(part, scope));
  const [a, b, extra] = children;
  return a && b && !extra && condition.type.startsWith('COMPARE_')
    ? compare(condition.type, [a, scope], [b, scope])
    : [];
}

/** `later - earlier` or `date_diff('day', earlier, later)`: a count of days. */
function dayGap(expression: Expression, scope: Scope) {
  const name = functionName(expression);
  const [first, second, third] = expression.children ?? [];
  const counts = /^date_?(diff|sub)$/.test(name) && first && constantUnit(first) === 'day';
  const [a, b] = counts
    ? [third, second]
    : name === '-' && typeOf(expression) === 'BIGINT'
      ? [first, second]
      : [];
  if (!a || !b) return undefined;
  const later = termOf(a, scope);
  const earlier = termOf(b, scope);
  return isDay(later, a) && isDay(earlier, b) ? { later, earlier } : undefined;
}

interface Bound {
  readonly from: Variable;
  readonly to: Variable;
  readonly map: DayMap;
}

/** A link needs both a lower and an upper bound: `a.dt <= b.dt` alone matches any earlier day. */
export function linksOf(comparisons: readonly Comparison[]): Link[] {
  const links: Link[] = [];
  const lower: Bound[] = [];
  const upper: Bound[] = [];
  const atMost = (small: Term, large: Term, margin: number) => {
    const from = small.variable;
    const to = large.variable;
    lower.push({ from, to, map: chain(small.map, [margin], earliest(large.map)) });
    upper.push({ from: to, to: from, map: chain(large.map, [-margin], latest(small.map)) });
  };
  for (const comparison of comparisons) {
    const { left, right, operator, days } = comparison;
    const equal = isEquality(comparison);
    if (!days) {
      const a = left.variable;
      const b = right.variable;
      if (equal) links.push({ from: a, to: b, band: SAME }, { from: b, to: a, band: SAME });
      continue;
    }
    const margin = equal || operator.endsWith('OREQUALTO') ? 0 : 1;
    if (equal || operator.startsWith('COMPARE_LESSTHAN')) atMost(left, right, margin);
    if (equal || operator.startsWith('COMPARE_GREATERTHAN')) atMost(right, left, margin);
  }
  for (const { from, to, map } of lower) {
    const others = upper.filter((bound) => bound.from === from && bound.to === to && from !== to);
    links.push(...others.map((other) => ({ from, to, band: { from: map, to: other.map } })));
  }
  return links;
}
