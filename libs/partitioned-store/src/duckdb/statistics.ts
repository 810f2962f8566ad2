/** Turns what DuckDB's `RETURN_STATS` says of a file into Delta's per-file statistics. */
import type { DataType, Shape } from '../schema.js';
import { identifier } from './quote.js';

type Entries<T> = readonly { readonly key: string; readonly value: T }[];

/** A row of `COPY ... (RETURN_STATS)`. */
export interface WrittenFile {
  readonly filename: string;
  readonly count: bigint;
  readonly file_size_bytes: bigint;
  readonly column_statistics: Entries<Entries<string>>;
  readonly partition_keys: Entries<string | null> | null;
}

/** Like other Delta writers, we keep statistics for the leading columns only. */
const INDEXED_COLUMNS = 32;
const MAX_TEXT_BOUND = 64;

export function entriesOf<T>(entries: Entries<T> | null | undefined): Map<string, T> {
  return new Map(entries?.map(({ key, value }) => [key, value]));
}

/** The JSON is put together as text, because 64-bit bounds don't fit a JavaScript number. */
export function deltaStatistics({ columns, partitionBy }: Shape, file: WrittenFile): string {
  const byColumn = entriesOf(file.column_statistics);
  const [minValues, maxValues, nullCount]: [string[], string[], string[]] = [[], [], []];
  const indexed = columns.filter(({ name }) => !partitionBy.includes(name));
  for (const { name, type } of indexed.slice(0, INDEXED_COLUMNS)) {
    if (typeof type !== 'string') continue;
    const facts = entriesOf(byColumn.get(identifier(name)));
    const key = JSON.stringify(name);
    const nulls = facts.get('null_count');
    if (nulls !== undefined) nullCount.push(`${key}:${nulls}`);
    const [min, max] = [bound(type, facts, 'min'), bound(type, facts, 'max')];
    if (min === undefined || max === undefined) continue;
    minValues.push(`${key}:${min}`);
    maxValues.push(`${key}:${max}`);
  }
  const parts = Object.entries({ minValues, maxValues, nullCount });
  const objects = parts.map(([name, entries]) => `"${name}":{${entries.join(',')}}`);
  return `{"numRecords":${file.count},${objects.join(',')}}`;
}

/** A bound as JSON. One that a reader could misjudge is left out: that only costs pruning. */
function bound(type: DataType, facts: Map<string, string>, side: 'min' | 'max') {
  const text = facts.get(side);
  if (text === undefined || facts.get(`${side}_is_exact`) === 'false') return undefined;
  switch (type) {
    case 'byte':
    case 'short':
    case 'integer':
    case 'long':
      return text;
    case 'string':
      return text.length <= MAX_TEXT_BOUND ? JSON.stringify(text) : undefined;
    case 'date':
      return /^\d{4}-\d\d-\d\d$/.test(text) ? `"${text}"` : undefined;
    case 'timestamp':
      return timestampBound(text, side);
    case 'double':
      return facts.get('has_nan') === 'false' && isFinite(Number(text)) ? text : undefined;
    case 'float':
    case 'boolean':
    case 'binary':
      return undefined;
    default:
      // Some readers parse a decimal bound as a double.
      return /^-?\d+(\.\d+)?$/.test(text) && text.length <= 15 ? text : undefined;
  }
}

/** Delta keeps milliseconds, so the bounds are rounded outwards. */
function timestampBound(text: string, side: 'min' | 'max'): string | undefined {
  const match = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?\+00$/.exec(text);
  if (!match) return undefined;
  const [, day = '', time = '', fraction = ''] = match;
  const ms = Number(fraction.padEnd(6, '0')) / 1000;
  const instant = Date.parse(`${day}T${time}Z`) + (side === 'min' ? Math.floor(ms) : Math.ceil(ms));
  const iso = new Date(instant).toISOString();
  return iso.startsWith('+') ? undefined : `"${iso}"`;
}
