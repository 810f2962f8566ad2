/** Makes macros callable in a session. */
import { SqlError, type Session } from '@mw/partitioned-store/duckdb';
import type { UsedMacro } from './macro.js';

/** What a session needs of a macro. It is plain data, so a task can carry it. */
export type MacroDefinition = Pick<UsedMacro, 'name' | 'kind' | 'sql' | 'at'>;

/** The kind and name of each function of DuckDB and of mw. */
let builtIn: ReadonlySet<string> | undefined;

async function listBuiltIn(session: Session): Promise<Set<string>> {
  const rows = await session.rows<{ key: string }>(
    `select distinct if(function_type like 'table%', 'table ', 'scalar ') || lower(function_name) as key
     from duckdb_functions()
     where function_type <> 'pragma' and (internal or database_name = 'memory')`,
  );
  return new Set(rows.map(({ key }) => key));
}

/** DuckDB binds a macro as it is defined, so the tables that these read must exist already. */
export async function defineMacros(
  session: Session,
  macros: readonly MacroDefinition[] = [],
): Promise<void> {
  for (const { name, kind, sql, at } of macros) {
    // It would also take the function's place in the SQL that stores and digests rows.
    if (kind !== 'variable' && (builtIn ??= await listBuiltIn(session)).has(`${kind} ${name}`)) {
      const problem = `${name} is a built-in function, so the macro needs another name`;
      throw new SqlError({ exception_message: problem, position: String(at) });
    }
    await session.run(' '.repeat(at) + sql).catch((error: unknown) => {
      if (!(error instanceof SqlError) || error.offset !== undefined) throw error;
      throw new SqlError({ ...error.facts, position: String(at) }, error);
    });
  }
}
