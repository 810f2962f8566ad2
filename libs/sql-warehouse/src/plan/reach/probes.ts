/**
 * What filters and joins prove about the rows of a scan that make no difference at all. These hold
 * for the whole query, whatever is done with the rows afterwards.
 */
import { conjunctsOf, isEquality, type Comparison } from './conditions.js';
import { constantInteger, constantText } from './constants.js';
import { isSame } from './day-map.js';
import { conditionsOf } from './joins.js';
import type { Expression, Operator } from './plan-tree.js';
import { isBand, isPlain, type Axis, type Relation, type Term } from './relation.js';
import { termOf } from './terms.js';

/**
 * What a NULL in the probed column does.
 * - `ignored`: as with `=`, it meets nothing.
 * - `matched`: it meets other NULLs, and an outer join may have made those.
 * - `poisons`: as with `NOT IN`, it meets every row. And a NULL on the other side meets every row.
 */
export type NullRule = 'ignored' | 'matched' | 'poisons';

/** Rows matter only if their value of `axis` is one that some of `sources` has. */
export interface Probe {
  readonly axis: Axis;
  readonly sources: readonly Axis[];
  readonly nulls: NullRule;
}

/** Rows matter only if their value of `axis` is not NULL, and is one of `values` if those are given. */
interface Restriction {
  readonly axis: Axis;
  readonly values?: readonly string[];
}

export type Finding = Probe | Restriction;

/** The axes on which the rows with each value of `term` depend on just that value. */
function axesLocalTo(term: Term, { facts }: Relation): Axis[] {
  if (!isPlain(term)) return [];
  return [...(facts.get(term.variable) ?? [])].flatMap(([axis, fact]) =>
    axis.column && isBand(fact) && isSame(fact) ? axis : [],
  );
}

/** Rows of `relation` are dropped unless `term` equals `other`. */
function tie(term: Term, relation: Relation, other: Term, nulls: NullRule): Finding[] {
  const sources = isPlain(other) ? other.variable.sources : undefined;
  return axesLocalTo(term, relation).flatMap((axis) => [
    ...(nulls === 'ignored' ? [{ axis }] : []),
    ...(sources?.every(({ scan }) => scan !== axis.scan) ? [{ axis, sources, nulls }] : []),
  ]);
}

const nullsOf = ({ operator }: Comparison): NullRule =>
  operator === 'COMPARE_EQUAL' ? 'ignored' : 'matched';

function tiesWithin(comparisons: readonly Comparison[], relation: Relation): Finding[] {
  return comparisons
    .filter(isEquality)
    .flatMap((each) => [
      ...tie(each.left, relation, each.right, nullsOf(each)),
      ...tie(each.right, relation, each.left, nullsOf(each)),
    ]);
}

export function findingsOfFilter(
  conditions: readonly Expression[],
  comparisons: readonly Comparison[],
  input: Relation,
): Finding[] {
  const restrictions = conditions.flatMap(conjunctsOf).flatMap(({ type, children = [] }) => {
    const [subject, ...list] = children;
    if (!subject) return [];
    const axes = () => axesLocalTo(termOf(subject, input), input);
    if (type === 'OPERATOR_IS_NOT_NULL') return axes().map((axis) => ({ axis }));
    const values = list.flatMap(
      (each) => constantText(each) ?? constantInteger(each)?.toString() ?? [],
    );
    const isList =
      (type === 'COMPARE_IN' || type === 'COMPARE_EQUAL') && values.length === list.length;
    return isList ? axes().map((axis) => ({ axis, values })) : [];
  });
  return [...restrictions, ...tiesWithin(comparisons, input)];
}

/** @param onlyMatches Set for a mark join whose rows are kept only where the mark is true. */
export function findingsOfJoin(
  operator: Operator,
  left: Relation,
  right: Relation,
  onlyMatches: boolean,
): Finding[] {
  const kind = operator.join_type ?? 'INNER';
  const { keys, others, both } = conditionsOf(operator, left, right);
  const ofRight = (each: Comparison, nulls = nullsOf(each)) =>
    tie(each.right, right, each.left, nulls);
  const equal = keys.filter(isEquality);
  if (kind === 'FULL') return [];
  if (kind === 'INNER' && operator.type !== 'LOGICAL_ASOF_JOIN')
    return tiesWithin([...keys, ...others], both);
  if (kind === 'MARK' && !onlyMatches) {
    if (operator.type === 'LOGICAL_DELIM_JOIN')
      return equal.flatMap((each) => (nullsOf(each) === 'matched' ? ofRight(each) : []));
    // A NULL on the left must be one that its table holds, or it could not be found there.
    const isStored = ({ left: term }: Comparison) =>
      term.variable.sources?.every((axis) => axesLocalTo(term, left).includes(axis));
    return equal.flatMap((each) => (isStored(each) ? ofRight(each, 'poisons') : []));
  }
  const dropsLeft = kind === 'SEMI' || kind === 'MARK';
  return equal.flatMap((each) => [
    ...ofRight(each),
    ...(dropsLeft ? tie(each.left, left, each.right, nullsOf(each)) : []),
  ]);
}
