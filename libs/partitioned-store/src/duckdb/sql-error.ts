import { MwError } from '../errors.js';

/** An error that DuckDB raised. */
export class SqlError extends MwError {
  /** Where in the statement, in UTF-8 bytes, when DuckDB says. */
  readonly offset: number | undefined;
  /** DuckDB's own details, such as `error_subtype`, `name` and `candidates`. */
  readonly facts: Readonly<Record<string, string | undefined>>;

  constructor(facts: SqlError['facts'], cause?: unknown) {
    const type = facts.exception_type ?? facts.error_type;
    const text = (facts.exception_message ?? facts.error_message ?? 'unknown error').trim();
    if (type === 'Out of Memory') {
      const hint = 'Allow DuckDB more memory: in a project, raise `memory` in mw.yaml.';
      super('OUT_OF_MEMORY', `out of memory: ${text.split('\n', 1).join('')}`, { hint, cause });
    } else if (type === 'INTERNAL' || type === 'FATAL') {
      const problem = `DuckDB failed on this SQL with an internal error: ${text.split('\n', 1).join('')}`;
      const hint = 'The fault is in DuckDB. Another way of writing the query may avoid it.';
      super('DUCKDB_INTERNAL', problem, { hint, cause });
    } else {
      super('SQL', text, { cause });
    }
    this.offset = facts.position === undefined ? undefined : Number(facts.position);
    this.facts = facts;
  }
}

/** Reads an error of the driver, which holds JSON because engines set `errors_as_json`. */
export function toSqlError(error: unknown): SqlError {
  const message = error instanceof Error ? error.message : String(error);
  // An internal error has advice in plain text after its JSON.
  const json = message.slice(message.indexOf('{'), message.lastIndexOf('}') + 1);
  try {
    return new SqlError(JSON.parse(json) as SqlError['facts'], error);
  } catch {
    return new SqlError({ exception_message: message }, error);
  }
}
