/**
 * Groups and windows: operators whose output rows depend on several input rows. A group's row is
 * treated as one of its members, so the input's variables are kept, with the facts that still hold.
 */
import { chain, earliest, hull, invert, latest, width, type Band } from './day-map.js';
import { frameText, functionName, typeOf, type Expression, type Operator } from './plan-tree.js';
import {
  copyOf,
  dependOnNeighbours,
  factsOf,
  isBand,
  unknownTerm,
  unknownTerms,
  upperOf,
} from './relation.js';
import type { Cause, Relation, Term, Variable } from './relation.js';
import { termOf } from './terms.js';
import { isTime, slackOf } from './time-terms.js';

/**
 * The window functions that read only their frame. Others, such as `rank` and `lag`, read rows
 * outside it.
 */
const FRAMED = ['WINDOW_AGGREGATE', 'WINDOW_FIRST_VALUE', 'WINDOW_LAST_VALUE', 'WINDOW_NTH_VALUE'];

/** The aggregates that give one of the values of their first argument. */
const CHOOSING = ['min', 'max', 'first', 'last', 'any_value', 'arg_min', 'arg_max'];

const AGGREGATED: Cause = {
  construct: 'a partition column or key that is an aggregate or window function',
};

/** The values of a term's variable for which the term can equal what `bound` is here. */
function around(term: Term, bound = term, slack = 0): [Variable, Band] {
  const from = chain(bound.map, [-slack], earliest(upperOf(term)));
  return [term.variable, { from, to: chain(upperOf(bound), [slack], latest(term.map)) }];
}

/** All of the limits hold, so it is enough to keep the narrowest for each variable. */
function narrowest(limits: readonly [Variable, Band][]): Map<Variable, Band> {
  return new Map(limits.toSorted(([, a], [, b]) => width(b) - width(a)));
}

/**
 * Gives a variable of its own to each key whose day is known only roughly. The members of a group
 * share the key's day, though they may not share that of the value that it is computed from.
 */
function withExactKeys(input: Relation, terms: readonly Term[]): [Relation, Term[]] {
  const facts = new Map(input.facts);
  const links = [...input.links];
  const exact = terms.map((term) => {
    const { variable: from, map, upper, midnight, label } = term;
    if (!upper) return term;
    const variable = { cause: from.cause };
    const band = { from: map, to: upper };
    facts.set(variable, new Map(factsOf(input, term)));
    links.push({ from, to: variable, band }, { from: variable, to: from, band: invert(band) });
    return { variable, map: [], midnight, label };
  });
  return [{ ...input, facts, links }, exact];
}

export function aggregate(operator: Operator, input: Relation): Relation {
  const {
    groups = [],
    grouping_sets: sets = [],
    expressions = [],
    grouping_functions: flags = [],
  } = operator;
  const results = expressions.map((expression) => {
    const [value] = expression.children ?? [];
    const chooses =
      value && CHOOSING.includes(functionName(expression)) && typeOf(value) === typeOf(expression);
    return copyOf(chooses ? [termOf(value, input)] : [], AGGREGATED);
  });
  // A group that some set lacks is NULL in that set's rows, whatever their members hold.
  const partial: Cause = { construct: 'ROLLUP, CUBE or GROUPING SETS', clue: 'group' };
  const isInAll = (index: number) => sets.every((set) => set.includes(index));
  const [members, shown] = withExactKeys(
    input,
    groups.map((group, n) => (isInAll(n) ? termOf(group, input) : unknownTerm(partial))),
  );
  const keys = shown.filter((_, n) => isInAll(n));
  const [first] = expressions;
  const cause: Cause =
    keys.length < groups.length
      ? partial
      : keys.length > 0
        ? {
            construct: 'a GROUP BY without the partition column or an earlier key',
            clue: 'group',
            offset: groups[0]?.query_location,
          }
        : {
            construct: 'an aggregate over all rows',
            clue: 'group',
            name: first && functionName(first),
          };
  return {
    ...dependOnNeighbours(members, narrowest(keys.map((key) => around(key))), cause),
    columns: [...shown, ...results, ...unknownTerms(flags.length, AGGREGATED)],
  };
}

export function distinct({ distinct_targets: targets = [] }: Operator, input: Relation): Relation {
  const keys = targets.map((target) => around(termOf(target, input)));
  return dependOnNeighbours(input, narrowest(keys), {
    construct: 'a DISTINCT without the partition column or an earlier key',
    clue: 'distinct',
  });
}

export function window({ expressions = [] }: Operator, input: Relation): Relation {
  const each = expressions.map((expression) => {
    const partitions = (expression.partitions ?? []).map((key) => around(termOf(key, input)));
    const name = functionName(expression) || expression.type.slice('WINDOW_'.length).toLowerCase();
    const construct = `the window of ${name}, which is neither partitioned by the partition column or an earlier key, nor a RANGE of time`;
    const cause: Cause = { construct, clue: 'window', name, frame: frameText(expression) };
    return dependOnNeighbours(
      input,
      narrowest([...partitions, ...frameOf(expression, input)]),
      cause,
    );
  });
  const columns = [...input.columns, ...expressions.map(() => unknownTerm(AGGREGATED))];
  return { ...each.reduce(together, each[0] ?? input), columns };
}

/**
 * The windows of one operator all read the same input, so their joint reach is the band that covers
 * both.
 */
function together(a: Relation, b: Relation): Relation {
  const facts = new Map(
    [...a.facts].map(([variable, known]) => {
      const joint = [...known].map(([axis, fact]) => {
        const other = b.facts.get(variable)?.get(axis) ?? variable.cause;
        return [axis, !isBand(fact) ? fact : isBand(other) ? hull(fact, other) : other] as const;
      });
      return [variable, new Map(joint)];
    }),
  );
  return { ...a, facts, lost: new Map([...b.lost, ...a.lost]) };
}

/** A `RANGE` frame of a constant time. It is widened to hold the row itself. */
function frameOf(expression: Expression, input: Relation): [Variable, Band][] {
  const [order, second] = expression.orders ?? [];
  if (!order || second || !FRAMED.includes(expression.type)) return [];
  const key = termOf(order.expression, input);
  if (!isTime(order.expression)) return [];

  const slack = slackOf(order.expression, input.timezone);
  const [, own] = around(key);
  const bandTo = (edge: string | undefined, bound: Expression | null | undefined) => {
    if (edge === 'CURRENT_ROW_RANGE') return own;
    if (!bound || (edge !== 'EXPR_PRECEDING_RANGE' && edge !== 'EXPR_FOLLOWING_RANGE'))
      return undefined;
    const term = termOf(bound, input);
    return term.variable === key.variable ? around(key, term, slack)[1] : undefined;
  };
  const start = bandTo(expression.start, expression.start_expr);
  const end = bandTo(expression.end, expression.end_expr);
  return start && end ? [[key.variable, hull(own, hull(start, end))]] : [];
}
