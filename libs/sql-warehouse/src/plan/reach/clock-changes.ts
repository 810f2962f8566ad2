/**
 * Which rows the passing of time can change. The query is bound at both times, and the two plans
 * are compared. They may differ in the constant side of a comparison, and in the ends of a series.
 */
import { constantDays } from './constants.js';
import { apply } from './day-map.js';
import { functionName, typeOf, type Expression, type Operator } from './plan-tree.js';
import {
  constantRows,
  propagate,
  upperOf,
  type Axis,
  type Relation,
  type Term,
} from './relation.js';
import { termOf } from './terms.js';
import { isTime, slackOf } from './time-terms.js';

/** Rows are as they were unless the day of `subject` is from `first` to `last`. */
export interface ClockChange {
  /** An expression over the operator's input, or the series that it generates. */
  readonly subject: Expression | 'series';
  readonly first: number;
  readonly last: number;
}

/** The changes in each operator of the later plan. */
export type ClockChanges = ReadonlyMap<Operator, readonly ClockChange[]>;

type End = 'first' | 'last';

const ONE_INPUT = /^LOGICAL_(FILTER|PROJECTION|WINDOW|AGGREGATE_AND_GROUP_BY)$/;
const COMPARISON = /^COMPARE_(EQUAL|NOTEQUAL|LESSTHAN|GREATERTHAN)/;
const SERIES = ['range', 'generate_series'];

const textOf = (part: unknown) =>
  JSON.stringify(part, (key, value: unknown) => (key.startsWith('query_location') ? 0 : value));

const differ = (a: unknown, b: unknown) => textOf(a) !== textOf(b);

/** Undefined if the plans differ in any other way. */
export function clockChanges(
  before: Operator,
  after: Operator,
  timezone: string,
): ClockChanges | undefined {
  const changes = new Map<Operator, ClockChange[]>();
  const row = constantRows(0, timezone);

  const dayOf = (expression: Expression | undefined) => {
    const isConstant = expression && isTime(expression) && !textOf(expression).includes('_REF"');
    const term = isConstant ? termOf(expression, row) : undefined;
    return term?.variable.isDayZero ? term : undefined;
  };
  /** @param stays The end of the range whose own day is the same at both times, if both are whole days. */
  const between = (
    subject: ClockChange['subject'],
    ends: (Expression | undefined)[],
    stays?: End,
  ) => {
    const [x, y] = ends.map(dayOf);
    if (!x || !y) return undefined;
    const days = [x, y].flatMap((term) => [apply(term.map, 0), apply(upperOf(term), 0)]);
    const slack = slackOf(ends[0] as Expression, timezone);
    const margin = (end: End) => (x.midnight && y.midnight && stays === end ? 1 : 0) - slack;
    return {
      subject,
      first: Math.min(...days) + margin('first'),
      last: Math.max(...days) - margin('last'),
    };
  };

  const inSeries = (name: string, a: readonly Expression[], b: readonly Expression[]) => {
    if (a.length !== 3 || differ(a[2], b[2])) return [undefined];
    // With another start, the values in the middle stay only if they are whole days a day apart.
    const isDaily = constantDays(b[2]) === 1 && [a, b].every(([start]) => dayOf(start)?.midnight);
    const stop = name === 'range' ? 'last' : 'first';
    return [
      ...(differ(a[0], b[0])
        ? [isDaily ? between('series', [a[0], b[0]], 'last') : undefined]
        : []),
      ...(differ(a[1], b[1]) ? [between('series', [a[1], b[1]], isDaily ? stop : undefined)] : []),
    ];
  };

  const inParts = (a: unknown, b: unknown): (ClockChange | undefined)[] => {
    if (!differ(a, b)) return [];
    if (!isObject(a) || !isObject(b) || differ(Object.keys(a), Object.keys(b))) return [undefined];
    const { children: was = [], ...old } = a as unknown as Expression;
    const { children: now = [], ...own } = b as unknown as Expression;
    const side = [0, 1].find((n) => !differ(was[n], now[n]));
    if (COMPARISON.test(own.type) && side !== undefined && !differ(old, own)) {
      const subject = now[side] as Expression;
      const ends = [was[1 - side], now[1 - side]];
      const change = between(subject, ends, unchangedEnd(own.type, subject, side === 0));
      if (change) return [change];
    }
    return Object.keys(b).flatMap((key) =>
      key.startsWith('query_location')
        ? []
        : key === 'lambda_expr'
          ? [undefined]
          : inParts(a[key], b[key]),
    );
  };

  const compare = (a: Operator | undefined, b: Operator): boolean => {
    if (!differ(a, b)) return true;
    if (a?.children.length !== b.children.length) return false;
    const ownOf = (operator: Operator) => ({ ...operator, children: [] });
    const argumentsOf = ({ children: [input] }: Operator) =>
      input?.children[0]?.type === 'LOGICAL_DUMMY_SCAN' ? input.expressions : undefined;
    const series = SERIES.includes(functionName(b)) && b.source_ordinality === 'WITHOUT_ORDINALITY';
    const was = series ? argumentsOf(a) : undefined;
    const now = series ? argumentsOf(b) : undefined;
    const unnested = ({ type, expressions: [only, second] = [] }: Operator) =>
      type === 'LOGICAL_UNNEST' && !second && SERIES.includes(functionName(only?.child ?? {}))
        ? (only?.child?.children ?? [])
        : [];

    let found: (ClockChange | undefined)[];
    if (was && now) found = inSeries(functionName(b), was, now);
    else if (!differ(ownOf(a), ownOf(b))) found = [];
    else if (ONE_INPUT.test(b.type)) found = inParts(ownOf(a), ownOf(b));
    else found = inSeries(functionName(b.expressions?.[0]?.child ?? {}), unnested(a), unnested(b));
    if (!found.every((change) => change !== undefined)) return false;
    if (found.length > 0) changes.set(b, found);
    return (
      (was && now) !== undefined || b.children.every((child, n) => compare(a.children[n], child))
    );
  };
  return compare(before, after) ? changes : undefined;
}

/** `x < c` is false on the later day at both times, and `x <= c` is true on the earlier one. */
function unchangedEnd(comparison: string, subject: Expression, isOnLeft: boolean): End | undefined {
  if (!comparison.includes('THAN')) return undefined;
  const isBefore = /LESSTHAN$|GREATERTHANOREQUALTO$/.test(comparison) === isOnLeft;
  return isBefore ? 'last' : typeOf(subject) === 'DATE' ? 'first' : undefined;
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** Treats the clock as one more table, of which only the changed days differ. */
export function withClockChange(relation: Relation, term: Term, change: ClockChange): Relation {
  const axis: Axis = { scan: { table: '', clock: change } };
  const facts = new Map(relation.facts);
  const band = { from: term.map, to: upperOf(term) };
  facts.set(term.variable, new Map([...(facts.get(term.variable) ?? []), [axis, band]]));
  return propagate({ ...relation, facts, axes: [...relation.axes, axis] });
}
