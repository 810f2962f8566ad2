import type { Columns } from './column.js';
import type { Scalar } from './values.js';

/** The type of a column's values. A `mixed` column can't be written to Parquet. */
export type LeafType = 'string' | 'boolean' | 'integer' | 'double' | 'mixed';

/** The type of a column that holds `value` as well as values of `type`. */
export function widerType(type: LeafType | undefined, value: Scalar): LeafType {
  const own = typeOf(value);
  if (type === undefined || type === own) return own;
  const isNumeric = (each: LeafType) => each === 'integer' || each === 'double';
  return isNumeric(type) && isNumeric(own) ? 'double' : 'mixed';
}

function typeOf(value: Scalar): LeafType {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'number')
    return Number.isSafeInteger(value) && !Object.is(value, -0) ? 'integer' : 'double';
  if (typeof value === 'bigint') return 'integer';
  return typeof value === 'boolean' ? 'boolean' : 'mixed';
}

/** The type of each column that has a value in any batch. */
export async function leafTypes(
  batches: Iterable<Columns> | AsyncIterable<Columns>,
): Promise<Map<string, LeafType>> {
  const types = new Map<string, LeafType>();
  for await (const columns of batches) {
    for (const [path, { values }] of columns) {
      const type = values.reduce(widerType, types.get(path));
      if (type) types.set(path, type);
    }
  }
  return types;
}
