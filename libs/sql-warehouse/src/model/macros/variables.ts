/**
 * Variables. In SQL, `$name` becomes a call of a macro that gives one constant. So a value is never
 * part of a user's SQL, and the prover sees it as it sees any constant.
 */
import { MwError } from '@mw/partitioned-store';
import { identifier, literal } from '@mw/partitioned-store/duckdb/internal';
import { didYouMean } from '@mw/partitioned-store/internal';
import { parse } from 'yaml';
import { tokensOf } from './tokens.js';

/** The value of a variable. Text acts as a quoted literal would, so it also serves for dates. */
export type Variable = string | number | bigint | boolean | Date | null | readonly Variable[];

/** Values by name. */
export type Variables = Readonly<Record<string, Variable>>;

/** Turns each `$name` into a call, unless `isParameter`. Every line keeps its number. */
export function withVariableCalls(sql: string, isParameter?: (name: string) => boolean): string {
  if (!sql.includes('$')) return sql;
  const tokens = tokensOf(sql);
  let result = '';
  let done = 0;
  for (const [index, { text, start, end }] of tokens.entries()) {
    if (!/^\$[^$]+$/.test(text)) continue;
    const name = text.toLowerCase();
    const value = isParameter?.(name.slice(1)) ? text : `${identifier(name)}()`;
    // After this keyword, DuckDB takes only a literal or brackets.
    const isLength = tokens[index - 1]?.text.toLowerCase() === 'interval';
    result += sql.slice(done, start) + (isLength ? `(${value})` : value);
    done = end;
  }
  return result + sql.slice(done);
}

/** DuckDB names a column with no alias after its SQL. This puts each `$name` back as it was written. */
export function asWritten<Column extends { readonly name: string }>(column: Column): Column {
  return { ...column, name: column.name.replace(/"(\$[^"]+)"\(\)/g, '$1') };
}

/** A constant with the type of `value`. */
export function constantSql(value: Variable): string {
  if (value === null || typeof value === 'string') return literal(value);
  if (value instanceof Date) return `${literal(value.toISOString())}::timestamptz`;
  if (typeof value === 'object') return `[${value.map(constantSql).join(', ')}]`;
  const isSpecial = typeof value === 'number' && !Number.isFinite(value);
  return isSpecial ? `${literal(String(value))}::double` : String(value);
}

/** The number that some text spells, if it can be held with no digit lost. */
export function exactNumber(text: string): number | bigint | undefined {
  if (/^[+-]?\d+$/.test(text)) return Number.isSafeInteger(+text) ? +text : BigInt(text);
  const digits = /^[+-]?(\d*\.\d+|\d+\.?)(e[+-]?\d+)?$/i.exec(text)?.[1];
  const significant = digits?.replace('.', '').replace(/^0+|0+$/g, '');
  return significant !== undefined && significant.length <= 15 ? Number(text) : undefined;
}

/** Reads text as a value of the same kind as `like`. Undefined if it is none. */
export function readLike(text: string, like: Variable | undefined): Variable | undefined {
  if (typeof like === 'number' || typeof like === 'bigint') return exactNumber(text);
  if (typeof like === 'boolean') return /^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined;
  if (!Array.isArray(like)) return text;
  let items: unknown;
  try {
    items = parse(text.trim().startsWith('[') ? text : `[${text}]`, { schema: 'failsafe' });
  } catch {
    return undefined;
  }
  if (!Array.isArray(items)) return undefined;
  const [first] = like as readonly Variable[];
  const values = items.map((item) =>
    typeof item === 'string' ? readLike(item, first) : undefined,
  );
  return values.includes(undefined) ? undefined : (values as Variable[]);
}

export function unknownVariableHint(name: string, names: readonly string[]): string {
  return didYouMean(name, names) ?? 'Give it a value under vars in mw.yaml.';
}

/** Replaces the values of some variables. Text is read as the kind of value that it replaces. */
export function overrideVariables(declared: Variables, given: Variables = {}): Variables {
  const names = Object.keys(declared);
  const result = { ...declared };
  for (const [written, value] of Object.entries(given)) {
    const name = names.find((each) => each.toLowerCase() === written.toLowerCase());
    if (name === undefined) {
      const hint = unknownVariableHint(written, names);
      throw new MwError('BAD_OPTION', `there is no variable named ${written} to override`, {
        hint,
      });
    }
    const like = declared[name];
    const typed = typeof value === 'string' ? readLike(value, like) : value;
    if (typed === undefined) {
      const scalar = typeof like === 'boolean' ? 'true or false' : 'a number';
      const kind = Array.isArray(like) ? 'a list of the same kind of values' : scalar;
      throw new MwError('BAD_OPTION', `the variable ${name} must be ${kind}, as in mw.yaml`);
    }
    result[name] = typed;
  }
  return result;
}
