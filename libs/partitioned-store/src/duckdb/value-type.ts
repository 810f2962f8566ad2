import type { DuckDBType } from '@duckdb/node-api';

const NUMBERS = /^(U?(TINYINT|SMALLINT|INTEGER)|FLOAT|DOUBLE)$/;
const BIGINTS = /^(U?(BIGINT|HUGEINT)|BIGNUM)$/;

/**
 * The TypeScript type, as source text, of the values other than NULL that a session gives for a column.
 * @param decimal What to write for a decimal.
 */
export function valueType(type: DuckDBType, decimal = 'string'): string {
  const part = (inner: DuckDBType) => `${valueType(inner, decimal)} | null`;
  if ('keyType' in type)
    return `{ key: ${valueType(type.keyType, decimal)}; value: ${part(type.valueType)} }[]`;
  if ('valueType' in type) return `(${part(type.valueType)})[]`;
  if ('entryNames' in type)
    return `{ ${type.entryNames.map((name) => `${JSON.stringify(name)}: ${part(type.typeForEntry(name))}`).join('; ')} }`;
  if ('scale' in type) return decimal;
  const name = type.toString();
  if (NUMBERS.test(name)) return 'number';
  if (BIGINTS.test(name)) return 'bigint';
  return name === 'BOOLEAN' ? 'boolean' : name === 'BLOB' ? 'Uint8Array' : 'string';
}
