/**
 * Groups and windows: operators whose output rows depend on several input rows. A group's row is
 * treated as one of its members, so the input's variables are kept, with the facts that still hold.
 */
import { chain, earliest, hull, latest, shiftBetween, width, type Band } from './day-map.js';
import { frameText, functionName, type Expression, type Operator } from './plan-tree.js';
import { dependOnNeighbours, isBand, unknownTerm, unknownTerms } from './relation.js';
import type { Cause, Relation, Term, Variable } from './relation.js';
import { isDay, termOf } from './terms.js';

/**
 * The window functions that read only their frame. Others, such as `rank` and `lag`, read rows
 * outside it.
 */
const FRAMED = ['WINDOW_AGGREGATE', 'WINDOW_FIRST_VALUE', 'WINDOW_LAST_VALUE', 'WINDOW_NTH_VALUE'];

const AGGREGATED: Cause = {
  construct: 'a partition column that is an aggregate or window function',
};

/** The values of a term's variable for which the term is within some days of its value here. */
function around({ variable, map }: Term, before = 0, after = 0): [Variable, Band] {
  return [
    variable,
    { from: chain(map, [before], earliest(map)), to: chain(map, [after], latest(map)) },
  ];
}

/** All of the limits hold, so it is enough to keep the narrowest for each variable. */
function narrowest(limits: readonly [Variable, Band][]): Map<Variable, Band> {
  return new Map(limits.toSorted(([, a], [, b]) => width(b) - width(a)));
}

export function aggregate(operator: Operator, input: Relation): Relation {
  const {
    groups = [],
    grouping_sets: sets = [],
    expressions = [],
    grouping_functions: flags = [],
  } = operator;
  const results = unknownTerms(expressions.length + flags.length, AGGREGATED);
  if (sets.length > 1 || sets.some((set) => new Set(set).size !== groups.length)) {
    const cause: Cause = { construct: 'ROLLUP, CUBE or GROUPING SETS', clue: 'group' };
    return {
      ...dependOnNeighbours(input, new Map(), cause),
      columns: [...unknownTerms(groups.length, cause), ...results],
    };
  }
  const keys = groups.map((group) => termOf(group, input));
  const [first] = expressions;
  const cause: Cause =
    keys.length > 0
      ? {
          construct: 'a GROUP BY without the partition column',
          clue: 'group',
          offset: groups[0]?.query_location,
        }
      : {
          construct: 'an aggregate over all rows',
          clue: 'group',
          name: first && functionName(first),
        };
  return {
    ...dependOnNeighbours(input, narrowest(keys.map((key) => around(key))), cause),
    columns: [...keys, ...results],
  };
}

export function distinct({ distinct_targets: targets = [] }: Operator, input: Relation): Relation {
  const keys = targets.map((target) => around(termOf(target, input)));
  return dependOnNeighbours(input, narrowest(keys), {
    construct: 'a DISTINCT without the partition column',
    clue: 'distinct',
  });
}

export function window({ expressions = [] }: Operator, input: Relation): Relation {
  const each = expressions.map((expression) => {
    const partitions = (expression.partitions ?? []).map((key) => around(termOf(key, input)));
    const name = functionName(expression) || expression.type.slice('WINDOW_'.length).toLowerCase();
    const construct = `the window of ${name}, which is neither partitioned by the partition column nor a RANGE of days`;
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
      const joint = [...known].map(([scan, fact]) => {
        const other = b.facts.get(variable)?.get(scan) ?? variable.cause;
        return [scan, !isBand(fact) ? fact : isBand(other) ? hull(fact, other) : other] as const;
      });
      return [variable, new Map(joint)];
    }),
  );
  return { ...a, facts, lost: new Map([...b.lost, ...a.lost]) };
}

/** A `RANGE` frame of constant days. It is widened to hold the row itself. */
function frameOf(expression: Expression, input: Relation): [Variable, Band][] {
  const [order, second] = expression.orders ?? [];
  if (!order || second || !FRAMED.includes(expression.type)) return [];
  const key = termOf(order.expression, input);
  if (!isDay(key, order.expression)) return [];

  const offset = (edge: string | undefined, bound: Expression | null | undefined) => {
    if (edge === 'CURRENT_ROW_RANGE') return 0;
    if (!bound || (edge !== 'EXPR_PRECEDING_RANGE' && edge !== 'EXPR_FOLLOWING_RANGE'))
      return undefined;
    const term = termOf(bound, input);
    return term.variable === key.variable ? shiftBetween(key.map, term.map) : undefined;
  };
  const start = offset(expression.start, expression.start_expr);
  const end = offset(expression.end, expression.end_expr);
  if (start === undefined || end === undefined) return [];
  return [around(key, Math.min(start, end, 0), Math.max(start, end, 0))];
}
