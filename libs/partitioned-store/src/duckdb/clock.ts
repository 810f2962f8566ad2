/** Makes SQL's date and time functions return a fixed time. */
import { instantText } from './iso-time.js';
import { identifier, literal } from './quote.js';

/** DuckDB's functions that give the time, each written in terms of `now()`. */
export const TIME_READERS: Readonly<Record<string, string>> = {
  get_current_timestamp: 'now()',
  transaction_timestamp: 'now()',
  get_current_time: 'now()::timetz',
  current_localtimestamp: 'now()::timestamp',
  current_localtime: 'now()::timestamp::time',
};

/** DuckDB's functions that give the date. `age` with one argument also reads it. */
export const DATE_READERS: readonly string[] = ['current_date', 'today'];

/**
 * Statements that hide DuckDB's clock functions behind macros. Keywords such as `current_date`, and
 * DuckDB's own macros such as `ago`, look those functions up by name, so they follow.
 * @param clock Milliseconds since 1970.
 */
export function clockMacros(schema: string, clock: number): string {
  const macros = [
    `now() as ${literal(new Date(clock).toISOString())}::timestamptz`,
    ...Object.entries(TIME_READERS).map(([name, value]) => `${name}() as ${value}`),
    ...DATE_READERS.map((name) => `${identifier(name)}() as now()::date`),
    'age(a) as system.main.age(now()::date, a), (a, b) as system.main.age(a, b)',
  ];
  const statements = macros.map((macro) => `create or replace macro ${schema}.${macro}`);
  return [`create schema if not exists ${schema}`, ...statements].join(';\n');
}

/** The date that the clocks of a zone show at an instant, such as `2026-03-01`. */
export function dayAt(clock: number, timezone: string): string {
  return instantText(timezone)(BigInt(clock) * 1000n).slice(0, 10);
}
