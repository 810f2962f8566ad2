/** Reads unit tests of models from YAML. */
import * as z from 'zod/mini';
import type { SqlFile } from '../../model/sql-file.js';
import { readYaml } from '../../model/yaml.js';

/** Values by column. Each may be text, which is read as the column's type. */
export type TestRow = Readonly<Record<string, unknown>>;

/** What a model must give for some rows. */
export interface ModelTest {
  readonly name?: string;
  readonly model: string;
  /** Rows for any tables upstream of it. A column that is left out is NULL, and a source is empty. */
  readonly given?: Readonly<Record<string, readonly TestRow[]>>;
  /** Every row, in any order. Only the columns that they name are compared. */
  readonly expect: readonly TestRow[];
  /** Where it is written, for messages. */
  readonly source?: {
    readonly file: string;
    readonly lineOf: (path: readonly PropertyKey[]) => number;
  };
}

const rows = z.array(z.record(z.string(), z.unknown()));
const test = z.strictObject({
  name: z.optional(z.string()),
  model: z.string(),
  given: z.optional(z.record(z.string(), rows)),
  expect: rows,
});

/** The tests in a YAML file, which holds one or a list of them. */
export function readTests({ name, text, file = name }: SqlFile): ModelTest[] {
  const how = { file, verbatim: true };
  const isList = Array.isArray(readYaml(text, z.unknown(), how).value);
  const { value, lineOf } = isList ? readYaml(text, z.array(test), how) : readYaml(text, test, how);
  return [value].flat().map((each, n) => ({
    name: isList ? `${name} ${n + 1}` : name,
    ...each,
    source: { file, lineOf: (path) => lineOf(isList ? [n, ...path] : path) },
  }));
}
