/** Keys and values as text. */
import { Decimal } from '../decimal.js';

/** JSON with every digit. A set is a list, and a map is a list of pairs. */
export function jsonText(value: unknown): string {
  if (typeof value === 'bigint' || value instanceof Decimal) return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  if (typeof value !== 'object' || value === null || value instanceof Date)
    return JSON.stringify(value ?? null);
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`;
  if (Symbol.iterator in value)
    return `[${Array.from(value as Iterable<unknown>, jsonText).join(',')}]`;
  return `{${Object.entries(value)
    .map(([name, each]) => `${JSON.stringify(name)}:${jsonText(each)}`)
    .join(',')}}`;
}

/** A plain value as it is, and a compound one as JSON. */
export function plainText(value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  return value instanceof Date ? jsonText(value).replaceAll('"', '') : jsonText(value);
}

/** Text that would break the line is written as a JSON string. */
export function tsvLine(key: unknown, value: unknown): string {
  const cell = (each: unknown) =>
    typeof each === 'string' && /[\t\n\r]/.test(each) ? JSON.stringify(each) : plainText(each);
  return `${cell(key)}\t${cell(value)}\n`;
}
