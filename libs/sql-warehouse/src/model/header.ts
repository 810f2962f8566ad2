/** What a model's header may say. */
import * as z from 'zod/mini';

const names = z
  .pipe(
    z.union([z.string(), z.array(z.string())], 'must be a column or a list of columns'),
    z.transform((value) => [value].flat()),
  )
  .check(z.minLength(1, 'must name a column'));

const KINDS = ['not_null', 'unique', 'expect', 'accepted', 'references', 'table'] as const;

const condition = z.pipe(
  z.union([z.string(), z.boolean()], 'must be a condition in SQL'),
  z.transform(String),
);

const isAllowance = (value: unknown) =>
  typeof value === 'string'
    ? /^\d+(\.\d+)?%$/.test(value) && parseFloat(value) <= 100
    : Number.isInteger(value) && (value as number) >= 0;

/** One check of a model or a source. */
export const checkSchema = z
  .strictObject({
    not_null: z.optional(names),
    unique: z.optional(names),
    expect: z.optional(condition),
    table: z.optional(condition),
    accepted: z.optional(
      z.record(
        z.string(),
        z
          .array(z.union([z.string(), z.number(), z.boolean()], 'must list plain values'))
          .check(z.minLength(1, 'must list a value')),
      ),
    ),
    references: z.optional(
      z.record(
        z.string(),
        z.string().check(z.regex(/^[^.]+\.[^.]+\..+$/, 'must be layer.table.column')),
      ),
    ),
    allow: z.optional(
      z.custom<number | string>(isAllowance, 'must be a count of rows, or a share such as 1%'),
    ),
    severity: z.optional(z.enum(['error', 'warn'])),
    name: z.optional(z.string()),
  })
  .check(
    z.refine((check) => KINDS.filter((kind) => check[kind] !== undefined).length === 1, {
      error: `each check must have exactly one of ${KINDS.join(', ')}`,
    }),
    z.refine((check) => check.table === undefined || check.allow === undefined, {
      error: 'allow counts rows, so a table check cannot have it',
    }),
  );

/** One entry of `checks`. */
export type CheckDeclaration = z.infer<typeof checkSchema>;

export const headerSchema = z.strictObject({
  description: z.optional(z.string()),
  partition: z.optional(z.string()),
  incremental: z.optional(z.literal('required', 'can only be required')),
  grain: z.optional(names),
  columns: z.optional(z.record(z.string(), z.string())),
  checks: z.optional(z.array(checkSchema)),
});

export type Header = z.infer<typeof headerSchema>;
