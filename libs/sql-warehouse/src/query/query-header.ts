/** What a saved query's header may say. */
import * as z from 'zod/mini';
import { splitHeader, type SqlFile } from '../model/sql-file.js';

const names = z.pipe(
  z.union([z.string(), z.array(z.string())], 'must be a column or a list of columns'),
  z.transform((value) => [value].flat()),
);

const chartSchema = z.pipe(
  z.transform((value) => (typeof value === 'string' ? { type: value } : value)),
  z.strictObject({
    type: z.enum(['line', 'bar', 'table', 'headline']),
    title: z.optional(z.string()),
    description: z.optional(z.string()),
    order: z.optional(z.number()),
    x: z.optional(z.string()),
    y: z.optional(names),
    series: z.optional(z.string()),
    columns: z.optional(names),
    labels: z.optional(z.record(z.string(), z.string())),
    percent: z.optional(names),
    horizontal: z.optional(z.boolean()),
    sort: z.optional(z.boolean()),
    limit: z.optional(z.int().check(z.positive('must be at least 1'))),
    cap: z.optional(z.int()),
  }),
);

export const queryHeader = z.strictObject({
  description: z.optional(z.string()),
  params: z.optional(
    z.record(
      z.string(),
      z.union([z.string(), z.number(), z.boolean(), z.null()], 'must be a plain value'),
    ),
  ),
  chart: z.optional(chartSchema),
});

/** How a saved query is shown on the dashboard. */
export type Chart = z.infer<typeof chartSchema>;

/** A saved query's description, default parameters and chart. */
export type QueryHeader = z.infer<typeof queryHeader>;

/** Reads and checks a saved query's header. */
export function readQueryHeader(source: SqlFile): QueryHeader {
  return splitHeader(source, queryHeader).value;
}
