import { DremelError, parseJson, parseSchema, shred, type Columns, type Schema } from '@mw/dremel';
import type { Inputs } from './inputs.js';

export interface Shredding {
  readonly schema: Schema;
  readonly records: readonly unknown[];
  readonly columns: Columns;
}

export interface Evaluation {
  readonly errors: { readonly schema?: string; readonly records?: string };
  /** Absent if there is an error. */
  readonly result?: Shredding;
}

/** The page draws every entry. The library has no such limit. */
const MAX_ENTRIES = 5000;
const MAX_COLUMNS = 200;

function attempt<T>(work: () => T): { value?: T; error?: string } {
  try {
    return { value: work() };
  } catch (error) {
    if (error instanceof DremelError) return { error: error.message };
    throw error;
  }
}

export function evaluate(inputs: Inputs): Evaluation {
  const { value: schema, error: inSchema } = attempt(() => parseSchema(inputs.schema));
  const { value: records, error: inJson } = attempt(() => parseJson(inputs.records));
  if (!Array.isArray(records))
    return {
      errors: { schema: inSchema, records: inJson ?? 'the records must be in an array: [ ... ]' },
    };
  if (!schema) return { errors: { schema: inSchema } };
  if (schema.columns.length > MAX_COLUMNS)
    return { errors: { schema: `this page shows at most ${MAX_COLUMNS} columns` } };

  const { value: columns, error } = attempt(() => shred(schema, records));
  if (!columns) return { errors: { records: error } };
  if ([...columns.values()].reduce((total, { d }) => total + d.length, 0) > MAX_ENTRIES)
    return { errors: { records: `this page shows at most ${MAX_ENTRIES} entries in all` } };
  return { errors: {}, result: { schema, records, columns } };
}
