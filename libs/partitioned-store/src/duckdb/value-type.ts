import type { DuckDBType } from '@duckdb/node-api';

const NUMBERS = /^(U?(TINYINT|SMALLINT|INTEGER)|FLOAT|DOUBLE)$/;
const BIGINTS = /^(U?(BIGINT|HUGEINT)|BIGNUM)$/;

/**
 * The TypeScript type, as source text, of a column's values other than NULL. It may use the type
 * parameter `Decimal`: `string` for what a session or a scan gives, and a class for the rows of a
 * MapReduce job, in which a map is an object too.
 */
export function valueType(type: DuckDBType): string {
  const part = (inner: DuckDBType) => `${valueType(inner)} | null`;
  if ('keyType' in type) {
    const key = valueType(type.keyType);
    const value = part(type.valueType);
    return `(Decimal extends string ? { key: ${key}; value: ${value} }[] : Record<string, ${value}>)`;
  }
  if ('valueType' in type) return `(${part(type.valueType)})[]`;
  if ('entryNames' in type)
    return `{ ${type.entryNames.map((name) => `${JSON.stringify(name)}: ${part(type.typeForEntry(name))}`).join('; ')} }`;
  if ('scale' in type) return 'Decimal';
  const name = type.toString();
  if (NUMBERS.test(name)) return 'number';
  if (BIGINTS.test(name)) return 'bigint';
  return name === 'BOOLEAN' ? 'boolean' : name === 'BLOB' ? 'Uint8Array' : 'string';
}
