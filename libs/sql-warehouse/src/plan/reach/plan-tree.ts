/** The parts of DuckDB's bound plan that the prover reads, as `json_serialize_plan` writes them. */

export interface Expression {
  readonly expression_class: string;
  readonly type: string;
  readonly return_type?: { readonly id: string };
  readonly query_location?: number;
  readonly children?: readonly Expression[];
  /** Of an `unnest`: the list. */
  readonly child?: Expression;
  /** Of a column reference: a position in the operator's input. */
  readonly index?: number;
  readonly value?: { readonly type: { readonly id: string }; readonly value?: unknown };
  readonly qname?: { readonly path: readonly string[] };

  readonly partitions?: readonly Expression[];
  readonly orders?: readonly { readonly expression: Expression }[];
  readonly start?: string;
  readonly end?: string;
  readonly start_expr?: Expression | null;
  readonly end_expr?: Expression | null;
}

/** With the comparison `INVALID`, `left` is a whole condition over both sides. */
interface JoinCondition {
  readonly left: Expression;
  readonly right?: Expression | null;
  readonly comparison: string;
}

export interface Operator {
  readonly type: string;
  readonly children: readonly Operator[];
  readonly expressions?: readonly Expression[];
  readonly projection_map?: readonly number[];
  readonly projections?: readonly number[];

  readonly qname?: { readonly path: readonly string[] };
  readonly function_data?: { readonly schema?: string; readonly table?: string };
  readonly names?: readonly string[];
  readonly column_indexes?: readonly { readonly index: number }[];
  readonly projected_input?: readonly number[];
  readonly source_ordinality?: string;

  readonly groups?: readonly Expression[];
  readonly grouping_sets?: readonly (readonly number[])[];
  readonly grouping_functions?: readonly unknown[];
  readonly distinct_targets?: readonly Expression[];

  readonly join_type?: string;
  readonly conditions?: readonly JoinCondition[];
  readonly condition?: Expression;
  readonly left_projection_map?: readonly number[];
  readonly right_projection_map?: readonly number[];
  readonly delim_flipped?: boolean;
  readonly duplicate_eliminated_columns?: readonly Expression[];
  readonly setop_all?: boolean;

  readonly table_index?: number;
  readonly cte_index?: number;
  readonly column_count?: number;
  readonly chunk_types?: readonly unknown[];
  readonly expr_types?: readonly unknown[];
  readonly return_types?: readonly unknown[];
}

export const functionName = (node: Pick<Expression, 'qname'>): string =>
  node.qname?.path.at(-1) ?? '';

export const typeOf = (expression: Expression): string =>
  (expression.return_type ?? expression.value?.type)?.id ?? '';

/** The name of the table that an operator scans, if it scans one. */
export function tableOf({ type, function_data: source }: Operator): string | undefined {
  return type === 'LOGICAL_GET' && source?.table
    ? `${source.schema ?? ''}.${source.table}`
    : undefined;
}

/** A summary of a window's frame, which is the same in a plan and in a parse tree. */
export function frameText({ start, end, partitions, orders }: Partial<Expression>): string {
  return [start, end, partitions?.length, orders?.length].join();
}
