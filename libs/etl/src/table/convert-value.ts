/** The SQL that gives a stored value another type, and says whether that would lose anything. */
import type { DataType } from '@mw/partitioned-store';
import { identifier, literal, literals, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import { castText, meansNoValue, type Spelling } from '../rows/casts/cast.js';
import {
  isNumeric,
  isTemporal,
  partsOf,
  storedType,
  type SourceType,
} from '../source/column-type.js';

/** A stored value in another type, as SQL. */
export interface Converted {
  readonly value: string;
  /** A condition that is true where `value` does not hold all that was stored. */
  readonly lost: string;
}

/** How stored text is read. */
export interface TextRules {
  readonly timezone: string;
  readonly spelling: Spelling;
}

const whole = (value: string): Converted => ({ value, lost: 'false' });

/** @param depth How many lists the value is in, to name each one's item apart. */
export function convertValue(
  stored: string,
  from: DataType,
  to: SourceType,
  rules: TextRules,
  depth = 0,
): Converted {
  if (from === 'string') return fromText(stored, to, rules, depth);
  const target = storedType(to);
  const parts = partsOf(to);
  if (to === 'json') return whole(`to_json(${stored})::varchar`);
  if (target === 'string')
    return whole(`${typeof from === 'string' ? stored : `to_json(${stored})`}::varchar`);

  if (typeof from === 'string') {
    if (from === typeName(target)) return whole(stored);
    const related = /^(date|timestamp)/.test(from)
      ? isTemporal(to)
      : /^(byte|short|integer|long|float|double|decimal)/.test(from) && isNumeric(to);
    if (!related) return impossible(stored, to);
    const value = `try_cast(${stored} as ${sqlType(target)})`;
    return { value, lost: `try_cast(${value} as ${sqlType(from)}) is distinct from ${stored}` };
  }
  if (from.type === 'array' && 'item' in parts) {
    const convert = (item: string) =>
      convertValue(item, from.elementType, parts.item, rules, depth + 1);
    return convertItems(stored, convert, depth);
  }
  if (from.type !== 'struct' || !('fields' in parts)) return impossible(stored, to);

  const left = new Map(from.fields.map((field) => [field.name.toLowerCase(), field]));
  const read = (name: string) => `struct_extract(${stored}, ${literal(name)})`;
  const fields = parts.fields.map(([name, type]) => {
    const old = left.get(name.toLowerCase());
    left.delete(name.toLowerCase());
    return old
      ? { name, ...convertValue(read(old.name), old.type, type, rules, depth) }
      : { name, ...whole(nothing(type)) };
  });
  const dropped = Array.from(left.values(), ({ name }) => `${read(name)} is not null`);
  return packFields(stored, fields, dropped);
}

/** Text is read as a file's cell would be. A list or struct is read from JSON. */
function fromText(text: string, to: SourceType, rules: TextRules, depth: number): Converted {
  const parts = partsOf(to);
  if (to === 'json') return whole(`if(json_valid(${text}), ${text}, to_json(${text})::varchar)`);
  if (storedType(to) === 'string') return whole(text);
  if ('scalar' in parts) {
    const value = castText(text, to, rules.spelling, rules.timezone);
    const failed = `(${value}) is null and not ${meansNoValue(text)}`;
    const zeros = isNumeric(to) ? `regexp_matches(${text}, '^\\s*[+-]?0\\d')` : 'false';
    return { value: `(${value})`, lost: `((${failed}) or ${zeros})` };
  }

  const kind = 'item' in parts ? 'ARRAY' : 'OBJECT';
  const json = `(case when try(json_type(${text})) = '${kind}' then ${text} end)`;
  const unreadable = [`(${json} is null and not ${meansNoValue(text)})`, mayRound(text)];
  if ('item' in parts) {
    const convert = (item: string) => fromText(item, parts.item, rules, depth + 1);
    const { value, lost } = convertItems(`json_extract_string(${json}, '$[*]')`, convert, depth);
    return { value, lost: anyOf([lost, ...unreadable]) };
  }
  const fields = parts.fields.map(([name, type]) => ({
    name,
    ...fromText(textAt(json, [name]), type, rules, depth),
  }));
  const known = `list_has_all(${literals(fields.map(({ name }) => name))}, json_keys(${json}))`;
  return packFields(json, fields, [`not ${known}`, ...unreadable]);
}

/** The text at some keys and indexes inside JSON. */
export function textAt(json: string, steps: readonly string[]): string {
  const pointer = steps.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`);
  return `json_extract_string(${json}, ${literal(pointer.join(''))})`;
}

/** DuckDB reads a fraction in JSON as a double, which holds no more than 15 digits for certain. */
export const mayRound = (json: string): string =>
  `len(list_filter(regexp_extract_all(${json}, '[:,\\[]\\s*-?(\\d+\\.\\d+|\\d{20,})', 1),
    lambda digits: strlen(digits) > 16)) > 0`;

/** SQL for whether any of some conditions holds. */
export const anyOf = (conditions: readonly string[]): string =>
  `(${['false', ...conditions].join(' or ')})`;

/** SQL for a NULL of a type. */
export const nothing = (type: SourceType): string => `null::${sqlType(storedType(type))}`;

const impossible = (stored: string, to: SourceType): Converted => ({
  value: nothing(to),
  lost: `${stored} is not null`,
});

function convertItems(list: string, convert: (item: string) => Converted, depth: number) {
  const item = `item${depth}`;
  const { value, lost } = convert(item);
  const each = (body: string) => `list_transform(${list}, lambda ${item}: ${body})`;
  return { value: each(value), lost: `list_contains(${each(lost)}, true)` };
}

function packFields(
  stored: string,
  fields: readonly (Converted & { readonly name: string })[],
  otherLosses: readonly string[],
): Converted {
  const packed = fields.map(({ name, value }) => `${identifier(name)} := ${value}`);
  return {
    value: `(case when ${stored} is not null then struct_pack(${packed.join(', ')}) end)`,
    lost: anyOf([...fields.map(({ lost }) => lost), ...otherLosses]),
  };
}
