/** Finds the saved queries and macros that are broken. No row is read. */
import { MwError, type Shape } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { emptySql } from '@mw/partitioned-store/duckdb/internal';
import { withLocation } from '@mw/partitioned-store/internal';
import { defineMacros } from '../model/macros/define.js';
import { readLibrary, type SharedSql } from '../model/macros/library.js';
import { fragmentsOf } from '../model/macros/macro.js';
import { findReads } from '../model/reads.js';
import { locate } from '../model/locate.js';
import { type SqlFile } from '../model/sql-file.js';
import type { BrokenQuery } from '../release/diff/result.js';
import { parametersOf, readQuery, type ParsedQuery } from './read-query.js';

/** What is wrong in SQL that makes no table. Each is absent if it would be empty. */
export interface SqlProblems {
  readonly brokenQueries?: readonly BrokenQuery[];
  /** Mistakes in the files of macros, whether or not anything calls them. */
  readonly macroErrors?: readonly MwError[];
}

/** Saved queries, to be tried against the columns that the tables will have. */
export interface SavedQueries {
  readonly queries?: readonly SqlFile[];
}

/** The tables that SQL may name. A query is not judged if `shapeOf` has no answer for one of its tables. */
export interface Catalog {
  readonly known: ReadonlySet<string>;
  readonly shapeOf: (name: string) => Promise<Shape | undefined>;
}

/** Values for all of a query's parameters, with NULL for those that a caller must give. */
export function trialParameters(query: ParsedQuery) {
  const required = parametersOf(query).filter((each) => each.required);
  return { ...Object.fromEntries(required.map(({ name }) => [name, null])), ...query.params };
}

export async function findSqlProblems(
  session: Session,
  options: SharedSql & SavedQueries,
  { known, shapeOf }: Catalog,
): Promise<SqlProblems> {
  const { library, errors } = await readLibrary(session, options);
  const macroErrors = new Map(errors.map((error) => [error.message, error]));
  for (const macro of library.values()) {
    try {
      if (macro.error) throw macro.error;
      const node = { class: 'FUNCTION', function_name: macro.name };
      if (fragmentsOf(macro).length > 0) findReads({ sql: '', file: '', library }, [node], known);
    } catch (error) {
      if (!(error instanceof MwError)) throw error;
      macroErrors.set(error.message, error);
    }
  }

  const bind = async (source: SqlFile) => {
    const query = await readQuery(session, source, { known, library, vars: options.vars });
    for (const name of query.statement.tables.keys()) {
      const shape = await shapeOf(name);
      if (!shape) return;
      await session.define('table', name, emptySql(shape.columns));
    }
    // Only with values for its parameters is a query bound whole, and this does not run it.
    const sql = `explain ${query.sql}`;
    try {
      await defineMacros(session, query.statement.macros);
      await session.rows(sql, trialParameters(query));
    } catch (error) {
      throw locate(error, { ...query, sql });
    }
  };
  const brokenQueries: BrokenQuery[] = [];
  for (const source of options.queries ?? []) {
    const { name, file = name } = source;
    await bind(source).catch((error: unknown) => {
      session.signal?.throwIfAborted();
      brokenQueries.push({ name, error: withLocation(error, { file }) });
    });
  }
  return {
    ...(brokenQueries.length > 0 && { brokenQueries }),
    ...(macroErrors.size > 0 && { macroErrors: [...macroErrors.values()] }),
  };
}
