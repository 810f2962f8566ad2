/** The links that a filter or join condition puts between the values of a row. */
import { constantDays, constantUnit, INTEGERS } from './constants.js';
import { chain, earliest, latest, SAME, type DayMap } from './day-map.js';
import { functionName, typeOf, type Expression } from './plan-tree.js';
import { upperOf, type Link, type Term, type Variable } from './relation.js';
import { termOf, type Row } from './terms.js';
import { isTime, isWholeDay, slackOf } from './time-terms.js';

/** A comparison that is true of every row that passes. */
export interface Comparison {
  readonly left: Term;
  readonly right: Term;
  readonly operator: string;
  /**
   * Set if both sides are days or times: the least number of days by which the greater side is
   * later. Otherwise only equality means anything.
   */
  readonly margin?: number;
}

export const isEquality = ({ operator }: Pick<Comparison, 'operator'>): boolean =>
  operator === 'COMPARE_EQUAL' || operator === 'COMPARE_NOT_DISTINCT_FROM';

/** Types in which equal values always belong to the same partition. */
const EXACT = ['VARCHAR', 'BOOLEAN', ...INTEGERS];

const isStrict = (operator: string) => /THAN$/.test(operator);

export function compare(
  operator: string,
  [a, aRow]: readonly [Expression, Row],
  [b, bRow]: readonly [Expression, Row],
): Comparison[] {
  const gap = dayGap(a, aRow);
  const reverseGap = dayGap(b, bRow);
  const limit = constantDays(b);
  const reverseLimit = constantDays(a);
  const shifted = ({ variable, map, upper }: Term, days: number): Term => ({
    variable,
    map: chain(map, [days]),
    upper: upper && chain(upper, [days]),
  });
  const ofDays = { operator, margin: isStrict(operator) ? 1 : 0 };
  if (gap && limit !== undefined)
    return [{ ...ofDays, left: gap.later, right: shifted(gap.earlier, limit) }];
  if (reverseGap && reverseLimit !== undefined)
    return [
      { ...ofDays, left: shifted(reverseGap.earlier, reverseLimit), right: reverseGap.later },
    ];

  const left = termOf(a, aRow);
  const right = termOf(b, bRow);
  if (typeOf(a) !== typeOf(b) || left.label !== right.label) return [];
  const equal = isEquality({ operator });
  if (left.label) return equal ? [{ ...ofDays, left, right }] : [];
  if (!isTime(a)) return EXACT.includes(typeOf(a)) ? [{ operator, left, right }] : [];
  // Two times of one day can be in either order. Only the start of a day has none before it.
  const greaterIsWhole = operator.includes('LESS') ? isWholeDay(right, b) : isWholeDay(left, a);
  const margin = (greaterIsWhole ? ofDays.margin : 0) - (equal ? 0 : slackOf(a, aRow.timezone));
  return [{ operator, left, right, margin }];
}

/** The parts of a condition that `AND` joins. */
export function conjunctsOf(condition: Expression): Expression[] {
  return condition.type === 'CONJUNCTION_AND'
    ? (condition.children ?? []).flatMap(conjunctsOf)
    : [condition];
}

export function comparisonsIn(condition: Expression, row: Row): Comparison[] {
  return conjunctsOf(condition).flatMap(({ type, children = [] }) => {
    const [a, b, c] = children;
    if (!a || !b) return [];
    return !c && /^COMPARE_(EQUAL|NOT_DISTINCT_FROM|LESSTHAN|GREATERTHAN)/.test(type)
      ? compare(type, [a, row], [b, row])
      : [];
  });
}

/** `later - earlier` or `date_diff('day', earlier, later)`: a count of days. */
function dayGap(expression: Expression, row: Row) {
  const name = functionName(expression);
  const [first, second, third] = expression.children ?? [];
  const counts = /^date_?(diff|sub)$/.test(name) && constantUnit(first) === 'day';
  const [a, b] = counts
    ? [third, second]
    : name === '-' && typeOf(expression) === 'BIGINT'
      ? [first, second]
      : [];
  if (!a || !b || slackOf(a, row.timezone) > 0) return undefined;
  const later = termOf(a, row);
  const earlier = termOf(b, row);
  // `date_diff` counts the starts of days between two times, and `date_sub` counts whole days.
  const byDay = name.endsWith('diff') && isTime(a) && isTime(b);
  return byDay || (isWholeDay(later, a) && isWholeDay(earlier, b)) ? { later, earlier } : undefined;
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
    lower.push({ from, to, map: chain(small.map, [margin], earliest(upperOf(large))) });
    upper.push({ from: to, to: from, map: chain(upperOf(large), [-margin], latest(small.map)) });
  };
  for (const comparison of comparisons) {
    const { left, right, operator, margin } = comparison;
    const equal = isEquality(comparison);
    if (margin === undefined) {
      const a = left.variable;
      const b = right.variable;
      if (equal) links.push({ from: a, to: b, band: SAME }, { from: b, to: a, band: SAME });
      continue;
    }
    if (equal || operator.startsWith('COMPARE_LESSTHAN')) atMost(left, right, margin);
    if (equal || operator.startsWith('COMPARE_GREATERTHAN')) atMost(right, left, margin);
  }
  for (const { from, to, map } of lower) {
    const others = upper.filter((bound) => bound.from === from && bound.to === to && from !== to);
    links.push(...others.map((other) => ({ from, to, band: { from: map, to: other.map } })));
  }
  return links;
}
