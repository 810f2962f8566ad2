/** Parquet's timestamps that are finer than a microsecond, or that DuckDB would take for local time. */
import type { ResultColumn } from '@mw/partitioned-store/duckdb';
import { literal, literals, rebuildSql } from '@mw/partitioned-store/duckdb/internal';

type SqlType = ResultColumn['type'];

/** What becomes of digits past microseconds: they are cut, or this SQL gives the error's text. */
export type ExtraDigits = 'cut' | ((digits: string) => string);

/** Rewrites one value, or gives undefined to leave it to the rules for its parts. */
type LeafRule = (sql: string, type: SqlType, other: SqlType) => string | undefined;

/**
 * INT96 is how Spark, Hive and Impala write an instant, in UTC. DuckDB shows it as a timestamp with
 * no zone, or on request as a struct of a date and a time, which keeps every digit.
 * @param type The column's type by default.
 * @param asStructs Its type with `int96_as = 'struct'`, as `sql` has it.
 */
export function int96Sql(
  sql: string,
  type: SqlType,
  asStructs: SqlType,
  extraDigits: ExtraDigits,
): string {
  const rule: LeafRule = (value, leaf, other) => {
    if (String(leaf) !== 'TIMESTAMP' || String(other) === 'TIMESTAMP') return undefined;
    const nanos = `epoch_ns(struct_extract(${value}, 'time'))`;
    const instant = `make_timestamptz(epoch_us(struct_extract(${value}, 'date')) + ${nanos} // 1000)`;
    if (extraDigits === 'cut') return instant;
    return `if(${nanos} % 1000 <> 0, error(${extraDigits(digitsOf(`${nanos} % 1000`))}), ${instant})`;
  };
  return rewrite(sql, type, asStructs, rule) ?? sql;
}

/** Whether a type has a timestamp in nanoseconds, at any depth. */
export const hasNanoseconds = (type: SqlType): boolean => /TIMESTAMP(TZ)?_NS/.test(String(type));

/** Turns each timestamp in nanoseconds within a value into one in microseconds. */
export function microsecondsSql(sql: string, type: SqlType, extraDigits: ExtraDigits): string {
  const rule: LeafRule = (value, leaf) => {
    const coarse = { TIMESTAMP_NS: 'timestamp', TIMESTAMPTZ_NS: 'timestamptz' }[String(leaf)];
    if (coarse === undefined) return undefined;
    // A cast would round, and before 1970 a remainder is negative.
    const rest = `(epoch_ns(${value}) % 1000 + 1000) % 1000`;
    const otherwise =
      extraDigits === 'cut'
        ? `make_${coarse}((epoch_ns(${value}) - ${rest}) // 1000)`
        : `error(${extraDigits(digitsOf(rest))})`;
    return `if(${rest} <> 0, ${otherwise}, ${value}::${coarse})`;
  };
  return rewrite(sql, type, type, rule) ?? sql;
}

/** Rewrites each timestamp with no zone within a value. */
export function localTimesSql(sql: string, type: SqlType, each: (local: string) => string): string {
  const rule: LeafRule = (value, leaf) => (String(leaf) === 'TIMESTAMP' ? each(value) : undefined);
  return rewrite(sql, type, type, rule) ?? sql;
}

const digitsOf = (number: string) => `lpad((${number})::varchar, 3, '0')`;

/** Applies `rule` at any depth. Gives undefined for a value that has nothing to rewrite. */
function rewrite(sql: string, type: SqlType, other: SqlType, rule: LeafRule): string | undefined {
  const own = rule(sql, type, other);
  if (own !== undefined || !String(type).includes('TIMESTAMP')) return own;
  const others = partsOf(other);
  const parts = partsOf(type);
  if (parts.length === 0) return undefined;
  const part = (n: number) => (value: string) =>
    rewrite(value, parts[n] as SqlType, others[n] as SqlType, rule) ?? value;
  if ('entryNames' in type)
    return rebuildSql.struct(sql, (old) =>
      type.entryNames.map((name, n) => [name, part(n)(old(name))]),
    );
  return 'keyType' in type ? rebuildSql.map(sql, part(0), part(1)) : rebuildSql.list(sql, part(0));
}

function partsOf(type: SqlType): readonly SqlType[] {
  if ('entryTypes' in type) return type.entryTypes;
  if ('keyType' in type) return [type.keyType, type.valueType];
  return 'valueType' in type ? [type.valueType] : [];
}

/** The error for a timestamp with digits past microseconds, as SQL. */
export function nanosecondsError(column: string, files: readonly { path: string }[]): ExtraDigits {
  const paths = literals(files.map(({ path }) => ` in ${path}`));
  const where = files.length > 1 ? `${paths}[file_index::bigint + 1]` : `''`;
  const advice =
    ' past its microseconds, which a timestamp cannot hold. To cut them, declare the column with ' +
    `truncate: true (mw add --truncate ${column}). To keep them, declare it as text.`;
  const start = literal(`the column ${column} has nanoseconds`);
  return (digits) =>
    `concat(${start}, ${where}, ': a value has the digits ', ${digits}, ${literal(advice)})`;
}
