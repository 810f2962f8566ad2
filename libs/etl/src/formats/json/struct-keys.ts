/** Which key of a JSON object feeds which field of a struct. */
import { headerKey } from '../../rows/header-names.js';
import type { StructField } from '../../source/column-type.js';

/** A key of an object, and where its value goes. */
export interface Member {
  readonly key: string;
  readonly value: string;
  /** The name of its field, or of the one that it needs. */
  readonly name: string;
  /** The position of that field, if the struct has it. */
  readonly index: number | undefined;
}

interface Lookup {
  readonly byName: ReadonlyMap<string, number>;
  readonly byHeaderKey: ReadonlyMap<string, number>;
  readonly byLowerCase: ReadonlyMap<string, number>;
}

const lookups = new WeakMap<readonly StructField[], Lookup>();

function lookupOf(fields: readonly StructField[]): Lookup {
  const known = lookups.get(fields);
  if (known) return known;
  const all = fields.map(([name, type], index) => ({ name, type, index }));
  const declared = all.filter(({ type }) => type !== 'undeclared');
  const lookup = {
    byName: new Map(declared.map(({ name, index }) => [name, index])),
    byHeaderKey: new Map(
      declared.map(({ name, index }) => [headerKey(name), index] as const).reverse(),
    ),
    byLowerCase: new Map(all.map(({ name, index }) => [name.toLowerCase(), index])),
  };
  lookups.set(fields, lookup);
  return lookup;
}

/**
 * A key matches a declared field as a header does a column, unless the object also has that field's
 * exact name. Any other key goes to an undeclared field, named as the key in lower case. That
 * depends on the object and the declaration alone, so the order in which files arrive doesn't show.
 * Keys whose value is `null` are left out, and so are undeclared ones with `""`.
 */
export function matchKeys(
  object: ReadonlyMap<string, string>,
  fields: readonly StructField[],
): Member[] {
  const { byName, byHeaderKey, byLowerCase } = lookupOf(fields);
  const declaredFor = (key: string) => {
    const similar = byHeaderKey.get(headerKey(key));
    return similar === undefined || object.has(fields[similar]?.[0] ?? '') ? undefined : similar;
  };
  const members: Member[] = [];
  for (const [key, value] of object) {
    if (value === 'null') continue;
    const declared = byName.get(key) ?? declaredFor(key);
    if (declared === undefined && value === '""') continue;
    const name = fields[declared ?? -1]?.[0] ?? key.toLowerCase();
    members.push({ key, value, name, index: declared ?? byLowerCase.get(name) });
  }
  return members;
}

/** Whether a text can name a field in SQL and in Parquet. */
export const isFieldName = (name: string): boolean => /^[^\p{Cc}\p{Cs}]{1,255}$/u.test(name);
