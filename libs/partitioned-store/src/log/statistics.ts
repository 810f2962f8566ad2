/** Per-file statistics: how we write them, and how far to trust those that we read. */
import { compare, parseLogged, valueOf, type Scalar } from '../types/scalar.js';
import { decimalParts, type Column, type PrimitiveType } from '../types/schema.js';

/** What is known of one column in a file or row group. Every value lies within the bounds. */
export interface Range {
  readonly rows?: number;
  readonly nulls?: number;
  readonly min?: Scalar;
  readonly max?: Scalar;
}

/** A range as some writer recorded it, whose bounds may have been cut or rounded. */
export interface Recorded extends Omit<Range, 'min' | 'max'> {
  readonly min?: unknown;
  readonly max?: unknown;
}

/** Like other Delta writers, we keep statistics for the leading columns only. */
const INDEXED_COLUMNS = 32;
const MAX_TEXT_BOUND = 64;

/** The JSON is put together as text, because 64-bit bounds don't fit a JavaScript number. */
export function encodeStatistics(
  rows: number | bigint,
  columns: readonly Column[],
  rangeOf: (name: string, type: PrimitiveType) => Range,
): string {
  const minValues: string[] = [];
  const maxValues: string[] = [];
  const nullCount: string[] = [];
  for (const { name, type } of columns.slice(0, INDEXED_COLUMNS)) {
    if (typeof type !== 'string') continue;
    const key = JSON.stringify(name);
    const range = rangeOf(name, type);
    if (range.nulls !== undefined) nullCount.push(`${key}:${range.nulls}`);
    const min = encodeBound(type, range.min, 0n);
    const max = encodeBound(type, range.max, 999n);
    if (min === undefined || max === undefined) continue;
    minValues.push(`${key}:${min}`);
    maxValues.push(`${key}:${max}`);
  }
  const parts = Object.entries({ minValues, maxValues, nullCount });
  const objects = parts.map(([name, entries]) => `"${name}":{${entries.join(',')}}`);
  return `{"numRecords":${rows},${objects.join(',')}}`;
}

/**
 * A bound that a reader could misread is left out, which only means that fewer files are skipped.
 * @param outwards Microseconds to add before a time is cut to the milliseconds that Delta keeps.
 */
function encodeBound(type: PrimitiveType, bound: Scalar | undefined, outwards: bigint) {
  if (bound === undefined || typeof bound === 'object' || typeof bound === 'boolean')
    return undefined;
  if (typeof bound === 'string')
    return bound.length <= MAX_TEXT_BOUND ? JSON.stringify(bound) : undefined;
  if (type === 'date' || type.startsWith('timestamp')) {
    const text = String(valueOf(type, typeof bound === 'bigint' ? bound + outwards : bound));
    return /^(?!0000)\d/.test(text) ? `"${text.replace(/(\.\d{3})\d{3}/, '$1')}"` : undefined;
  }
  const text = String(valueOf(type, bound));
  // Some readers parse a decimal bound as a double.
  if (type.startsWith('decimal')) return text.length <= 15 ? text : undefined;
  return isFinite(Number(bound)) ? text : undefined;
}

/** The number of rows in some files, or undefined if one of them has no statistics. */
export function countRows(
  files: readonly {
    readonly stats?: string | null;
    readonly deletionVector?: { readonly cardinality: number } | null;
  }[],
): number | undefined {
  let total = 0;
  for (const { stats, deletionVector } of files) {
    const { numRecords } = JSON.parse(stats || '{}') as { numRecords?: number };
    if (numRecords === undefined) return undefined;
    total += numRecords - (deletionVector?.cardinality ?? 0);
  }
  return total;
}

/** What a file's statistics say of each column. */
export function decodeStatistics(stats = '{}'): (column: string) => Recorded {
  type ByColumn = Readonly<Record<string, unknown>> | null;
  const parsed = JSON.parse(stats) as Partial<
    { numRecords: number } & Record<'minValues' | 'maxValues' | 'nullCount', ByColumn>
  >;
  return (column) => {
    const [min, max, nulls] = [parsed.minValues, parsed.maxValues, parsed.nullCount].map((each) =>
      each && Object.hasOwn(each, column) ? each[column] : undefined,
    );
    return {
      rows: parsed.numRecords,
      min,
      max,
      nulls: typeof nulls === 'number' ? nulls : undefined,
    };
  };
}

/** Widens recorded bounds by as much as any writer may have narrowed them. */
export function safeRange(type: PrimitiveType, { min, max, ...counts }: Recorded): Range {
  const low = widen(type, min, -1);
  const high = widen(type, max, 1);
  // If the minimum is above the maximum, at least one of them is wrong, so neither is used.
  const crossed = low !== undefined && high !== undefined && compare(low, high) > 0;
  return crossed ? counts : { ...counts, min: low, max: high };
}

function widen(type: PrimitiveType, bound: unknown, side: -1 | 1): Scalar | undefined {
  if (type === 'binary' || type === 'boolean') return undefined;
  if (type === 'string') {
    if (typeof bound !== 'string') return undefined;
    // A writer that shortens a text may end it with what it takes to be the greatest character.
    const prefix = bound.replace(/[\x7f?\uFFFD\u{10FFFF}\p{Cs}]+$/u, '');
    return side < 0 ? prefix : prefix + '\u{10FFFF}'.repeat(bound.length - prefix.length + 1);
  }
  if (type.startsWith('timestamp')) {
    const micros = typeof bound === 'string' ? parseLogged(type, bound) : bound;
    return typeof micros === 'bigint' ? micros + BigInt(side * 999) : undefined;
  }
  if (type === 'date' && typeof bound === 'string') return parseLogged(type, bound);
  if (typeof bound === 'bigint') return type === 'long' ? bound : undefined;
  if (typeof bound !== 'number' || !isFinite(bound)) return undefined;
  if (type === 'float') return Math.fround(bound);
  if (type !== 'long' && !type.startsWith('decimal')) return bound;
  // The bound was parsed as a double, so it may have been rounded.
  const units = bound * 10 ** (type === 'long' ? 0 : decimalParts(type).scale);
  return BigInt(Math.round(units + side * Math.abs(units) * 1e-15));
}
