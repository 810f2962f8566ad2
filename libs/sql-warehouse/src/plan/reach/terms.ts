/** The expressions that the prover understands. It treats any other as an unknown value. */
import { chain, shiftBetween, type DayMap, type Unit } from './day-map.js';
import { functionName, type Expression } from './plan-tree.js';
import { unknownTerm, Unprovable, type Relation, type Term } from './relation.js';

const INTEGERS = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'];
const UNITS: readonly string[] = ['week', 'month', 'quarter', 'year'];
const DAY_MICROS = 86_400_000_000;
/** Keeps every day that a band can reach inside what a JavaScript date holds. */
const MAX_SHIFT = 100_000;

export const typeOf = (expression: Expression): string =>
  (expression.return_type ?? expression.value?.type)?.id ?? '';

type Scope = Pick<Relation, 'columns' | 'merged'>;

/** Whether a value is a whole day. Shifts and bands hold only for those. */
export function isDay(term: Term, expression: Expression): boolean {
  return (
    typeOf(expression) === 'DATE' || (typeOf(expression) === 'TIMESTAMP' && term.midnight === true)
  );
}

export function termOf(expression: Expression, scope: Scope): Term {
  const construct = 'a partition column that is computed, and not by a shift or date_trunc';
  return (
    knownTerm(expression, scope) ?? unknownTerm({ construct, offset: expression.query_location })
  );
}

function knownTerm(expression: Expression, scope: Scope): Term | undefined {
  if (expression.expression_class === 'BOUND_REF') {
    const column = scope.columns[expression.index ?? -1];
    if (!column) throw new Unprovable({ construct: 'a query plan of an unknown form' });
    return column;
  }
  if (expression.type === 'OPERATOR_COALESCE') return mergedKey(expression, scope);

  const [first, second, extra] = expression.children ?? [];
  if (!first || extra || expression.expression_class !== 'BOUND_FUNCTION') return undefined;
  const type = typeOf(expression);
  if (expression.type === 'OPERATOR_CAST' && INTEGERS.includes(typeOf(first))) {
    const widens = INTEGERS.indexOf(type) >= INTEGERS.indexOf(typeOf(first));
    return widens ? termOf(first, scope) : undefined;
  }
  if (type !== 'DATE' && type !== 'TIMESTAMP') return undefined;

  const mapped = (argument: Expression | undefined, map: DayMap | undefined) => {
    const term = argument && map && termOf(argument, scope);
    if (!term || !isDay(term, argument)) return undefined;
    return { variable: term.variable, map: chain(term.map, map), midnight: true };
  };
  const shift = (amount: Expression | undefined, sign: number) => {
    const days = amount && constantDays(amount);
    return days === undefined ? undefined : [sign * days];
  };
  if (expression.type === 'OPERATOR_CAST') return mapped(first, []);
  switch (functionName(expression)) {
    case '+':
      return mapped(first, shift(second, 1)) ?? mapped(second, shift(first, 1));
    case '-':
      return mapped(first, shift(second, -1));
    case 'last_day':
      return mapped(first, [{ endOf: 'month' }]);
    case 'date_trunc':
    case 'datetrunc': {
      const unit = constantUnit(first) ?? '';
      return mapped(
        second,
        unit === 'day' ? [] : UNITS.includes(unit) ? [{ startOf: unit as Unit }] : undefined,
      );
    }
    default:
      return undefined;
  }
}

/** A constant such as `'Months'`, as `month`. */
export function constantUnit({ value }: Expression): string | undefined {
  return typeof value?.value === 'string' ? value.value.toLowerCase().replace(/s$/, '') : undefined;
}

/** An integer constant, or a constant interval of whole days. */
export function constantDays(expression: Expression): number | undefined {
  const days = uncheckedDays(expression);
  return Number.isInteger(days) && Math.abs(days) <= MAX_SHIFT ? days : undefined;
}

function uncheckedDays(expression: Expression): number {
  const type = typeOf(expression);
  const [only, second] = expression.children ?? [];
  if (expression.expression_class === 'BOUND_CONSTANT') {
    const value = expression.value?.value;
    if (INTEGERS.includes(type) && typeof value === 'number') return value;
    if (type !== 'INTERVAL' || !value) return NaN;
    const { months, days, micros } = value as { months: number; days: number; micros: number };
    return months === 0 ? days + micros / DAY_MICROS : NaN;
  }
  if (!only || second || !INTEGERS.includes(typeOf(only))) return NaN;
  if (expression.type === 'OPERATOR_CAST' && INTEGERS.includes(type)) return uncheckedDays(only);
  const factor = { '-': -1, to_days: 1, to_weeks: 7 }[functionName(expression)];
  return factor === undefined ? NaN : factor * uncheckedDays(only);
}

/** The keys that a term is the `coalesce` of. Most terms are their own only key. */
export function keysOf(term: Term, { merged }: Pick<Relation, 'merged'>): Term[] {
  const keys = merged.get(term.variable);
  return keys?.map(({ variable, map }) => ({ variable, map: chain(map, term.map) })) ?? [term];
}

/** `coalesce` of all of a full join's keys, in any order, each shifted by the same days or none. */
function mergedKey(expression: Expression, scope: Scope): Term | undefined {
  const parts = (expression.children ?? []).map((child) => [termOf(child, scope), child] as const);
  const given = parts.flatMap(([term]) => keysOf(term, scope));
  for (const [variable, keys] of scope.merged) {
    const gaps = keys.map((key) => {
      const match = given.find((term) => term.variable === key.variable);
      return match && shiftBetween(key.map, match.map);
    });
    const [gap] = gaps;
    if (gap === undefined || given.length !== keys.length || gaps.some((each) => each !== gap))
      continue;
    return {
      variable,
      map: chain([gap]),
      midnight: parts.every(([part, child]) => isDay(part, child)),
    };
  }
  return undefined;
}
