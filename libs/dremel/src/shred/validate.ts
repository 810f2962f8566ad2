/** Checks values against the schema, for both eager and lazy shredding. */
import { DremelError } from '../errors.js';
import type { Field } from '../schema.js';
import { describe, isGroup, isScalar, type Scalar } from '../values.js';

/** Collects statistics and unknown fields while a record is shredded. */
export interface Walk {
  /** How many times a field's writer was visited. */
  visits: number;
  readonly unknown: (parent: Field, name: string) => void;
}

const recordError = ({ path }: Field, problem: string) =>
  new DremelError('BAD_RECORD', problem, { path });

function unexpected(field: Field, wanted: string, value: unknown): DremelError {
  const found = `expected ${wanted}, found ${describe(value)}`;
  if (field.kind === 'repeated') return recordError(field, `in this list, ${found}`);
  const hint = Array.isArray(value) && field.parent ? '. The field is not repeated' : '';
  return recordError(field, found + hint);
}

export function asGroup(field: Field, value: unknown): Readonly<Record<string, unknown>> {
  if (isGroup(value)) return value;
  throw unexpected(field, 'an object', value);
}

export function asScalar(field: Field, value: unknown): Scalar {
  if (isScalar(value)) return value;
  throw unexpected(field, 'a string, number or boolean', value);
}

export function asList(field: Field, value: unknown): readonly unknown[] {
  if (Array.isArray(value)) return value;
  throw recordError(field, `expected a list, found ${describe(value)}`);
}

export function missing(field: Field): DremelError {
  return recordError(field, 'this required field is missing');
}
