/** The types that connect the output of `mw types` to a project's methods. */
import type { Parameters, Row } from '@mw/partitioned-store/duckdb';

/** A project's row types. `mw types` writes one, under this name. */
export interface Schema {
  readonly tables: object;
  readonly queries: object;
}

/** The schema of a project that is opened without one. */
export interface Untyped {
  readonly tables: Record<string, Row>;
  readonly queries: object;
}

/** The names of a schema's tables. */
export type TableName<S extends Schema> = keyof S['tables'] & string;

/** The names of a schema's saved queries. */
export type QueryName<S extends Schema> = keyof S['queries'] & string;

/** A row of a saved query's result. */
export type QueryRow<S extends Schema, N extends QueryName<S>> = S['queries'][N] extends {
  row: infer R;
}
  ? R
  : never;

type ParamsOf<S extends Schema, N extends QueryName<S>> = S['queries'][N] extends {
  params: infer P;
}
  ? P
  : Parameters;

/** The rest of a call's arguments. They may be left out unless a parameter has no default. */
export type WithParams<S extends Schema, N extends QueryName<S>, Options> =
  Record<string, never> extends Pick<ParamsOf<S, N>, keyof ParamsOf<S, N>>
    ? [options?: Omit<Options, 'params'> & { readonly params?: ParamsOf<S, N> }]
    : [options: Omit<Options, 'params'> & { readonly params: ParamsOf<S, N> }];

/**
 * SQL, or a name that is not in the schema. This keeps a typed query from matching the untyped
 * overload.
 */
export type Unlisted<S extends Schema, Text extends string> =
  Text extends QueryName<S> ? never : Text;
