import type { DataType } from '@mw/partitioned-store';

/** The type of a declared column. */
export type SourceType =
  | 'text'
  | 'integer'
  | 'double'
  | 'boolean'
  | 'date'
  | 'timestamp'
  | 'json'
  | `decimal(${number},${number})`;

const PLAIN = ['text', 'integer', 'double', 'boolean', 'date', 'timestamp', 'json'] as const;

export const TYPE_NAMES: readonly string[] = [...PLAIN, 'decimal(18,2)'];

/** A type as mw.yaml writes it, if the text is one. */
export function parseType(text: string): SourceType | undefined {
  const name = text.toLowerCase().replaceAll(' ', '');
  const [precision = NaN, scale = NaN] =
    /^decimal\((\d+),(\d+)\)$/.exec(name)?.slice(1).map(Number) ?? [];
  if (precision >= 1 && precision <= 38 && scale <= precision)
    return `decimal(${precision},${scale})`;
  return PLAIN.find((plain) => plain === name);
}

/** Digits after the point. */
export function scaleOf(type: SourceType): number {
  return Number(/,(\d+)\)$/.exec(type)?.[1] ?? 0);
}

export const isNumeric = (type: SourceType): boolean =>
  type === 'integer' || type === 'double' || type.startsWith('decimal');

export const isTemporal = (type: SourceType): boolean => type === 'date' || type === 'timestamp';

/** The Delta type that holds it. */
export function storedType(type: SourceType): DataType {
  if (type === 'text' || type === 'json') return 'string';
  return type === 'integer' ? 'long' : type;
}
