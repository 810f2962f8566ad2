/** Pairs the columns of two versions of a table, and says how the values of each pair compare. */
import type { Column } from '@mw/partitioned-store';
import { identifier, sqlType } from '@mw/partitioned-store/duckdb/internal';

/** The earlier or the later version. */
export type When = 'before' | 'after';

/** A value for each version. */
export type Both<T> = Readonly<Record<When, T>>;

/** A column that both versions have. */
export type ColumnPair = Both<Column>;

/** Names are compared as SQL does it, in any letter case. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

/** The columns that both have, in the later order. */
export function pairColumns(before: readonly Column[], after: readonly Column[]): ColumnPair[] {
  return after.flatMap((column) => {
    const earlier = before.find(({ name }) => sameName(name, column.name));
    return earlier ? { before: earlier, after: column } : [];
  });
}

/** Whether a column is read as another type than before. */
export const isRetyped = ({ before, after }: ColumnPair): boolean =>
  sqlType(before.type) !== sqlType(after.type);

/** Whether a column holds floating-point numbers. */
export const isFloat = ({ type }: Column): boolean => type === 'float' || type === 'double';

/** Whether a column holds numbers. */
export const isNumeric = ({ type }: Column): boolean =>
  typeof type === 'string' && /^(byte|short|integer|long|float|double|decimal.*)$/.test(type);

/**
 * An expression that is equal on both sides just where the value is the same. Across types, numbers
 * are compared by value and all else as text. No cast here can fail or hide a loss of digits.
 */
export function comparedSql(pair: ColumnPair, when: When): string {
  const column = pair[when];
  const value = identifier(column.name);
  if (!isRetyped(pair)) return value;
  if (!isNumeric(pair.before) || !isNumeric(pair.after)) return `${value}::varchar`;
  // Adding zero turns -0 into 0.
  const asDouble = `(${value}::double + 0)::varchar`;
  if (isFloat(column)) return asDouble;
  if (isFloat(pair.before) || isFloat(pair.after)) {
    const survives = `try_cast(${asDouble} as ${sqlType(column.type)}) = ${value}`;
    return `case when ${survives} then ${asDouble} else 'exactly ' || ${value} end`;
  }
  // DuckDB writes no 0 before the point if the type has no whole digits.
  const padded = String.raw`regexp_replace(${value}::varchar, '^(-?)\.', '\10.')`;
  return String.raw`regexp_replace(${padded}, '\.0*$|(\.\d*[1-9])0+$', '\1')`;
}
