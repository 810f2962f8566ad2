/** Reads the constants of a plan. DuckDB folds some while it binds, and leaves others as calls. */
import { functionName, typeOf, type Expression } from './plan-tree.js';

export const INTEGERS = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'];
export const DAY_MICROS = 86_400_000_000;

/** Keeps every day that a band can reach inside what a JavaScript date holds. */
const MAX_DAYS = 100_000;

export interface Interval {
  readonly months: number;
  readonly days: number;
  readonly micros: number;
}

const NO_TIME: Interval = { months: 0, days: 0, micros: 0 };

const UNITS = new Map<string, Partial<Interval>>([
  ['year', { months: 12 }],
  ['quarter', { months: 3 }],
  ['month', { months: 1 }],
  ['week', { days: 7 }],
  ['day', { days: 1 }],
  ['hour', { micros: 3_600_000_000 }],
  ['minute', { micros: 60_000_000 }],
  ['second', { micros: 1_000_000 }],
]);

const onlyChild = ({ children = [] }: Expression) =>
  children.length === 1 ? children[0] : undefined;

export function constantText(expression: Expression | undefined): string | undefined {
  if (!expression || typeOf(expression) !== 'VARCHAR') return undefined;
  if (expression.type === 'OPERATOR_CAST') return constantText(onlyChild(expression));
  const value = expression.value?.value;
  return typeof value === 'string' ? value : undefined;
}

/** A constant such as `'Months'`, as `month`. */
export function constantUnit(expression: Expression | undefined): string | undefined {
  return constantText(expression)?.toLowerCase().replace(/s$/, '');
}

export function constantInteger(expression: Expression | undefined): number | undefined {
  if (!expression || !INTEGERS.includes(typeOf(expression))) return undefined;
  const value = expression.value?.value;
  if (Number.isSafeInteger(value)) return value as number;
  const inner = constantInteger(onlyChild(expression));
  if (inner === undefined) return undefined;
  if (expression.type === 'OPERATOR_CAST') return inner;
  return functionName(expression) === '-' ? -inner : undefined;
}

export function scaled({ months, days, micros }: Interval, factor: number): Interval {
  return { months: months * factor, days: days * factor, micros: micros * factor };
}

/** A constant interval, or an integer as that many days. */
export function constantInterval(expression: Expression | undefined): Interval | undefined {
  const found = expression && uncheckedInterval(expression);
  const days = found && Math.abs(found.months) * 31 + Math.abs(found.days);
  return days !== undefined && days + Math.abs(found?.micros ?? 0) / DAY_MICROS <= MAX_DAYS
    ? found
    : undefined;
}

function uncheckedInterval(expression: Expression): Interval | undefined {
  const times = (unit = '', count = NaN) => {
    const one = UNITS.get(unit);
    return one && !Number.isNaN(count) ? scaled({ ...NO_TIME, ...one }, count) : undefined;
  };
  if (typeOf(expression) !== 'INTERVAL') return times('day', constantInteger(expression));
  if (expression.value) return (expression.value.value ?? undefined) as Interval | undefined;
  const only = onlyChild(expression);
  if (expression.type === 'OPERATOR_CAST') {
    const [, count, unit] = /^(-?\d+) ?([a-z]+)$/.exec(constantUnit(only) ?? '') ?? [];
    return times(unit, Number(count));
  }
  const name = functionName(expression);
  if (name !== '-') return times(/^to_(\w+)s$/.exec(name)?.[1], constantInteger(only));
  const negated = only && uncheckedInterval(only);
  return negated && scaled(negated, -1);
}

/** An integer constant, or a constant interval of whole days. */
export function constantDays(expression: Expression | undefined): number | undefined {
  const interval = constantInterval(expression);
  const days = interval?.months === 0 ? interval.days + interval.micros / DAY_MICROS : NaN;
  return Number.isInteger(days) ? days : undefined;
}
