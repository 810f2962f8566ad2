/** Tries the saved queries and macros against the tables as a build or plan leaves them. */
import { shapeText } from '@mw/partitioned-store/internal';
import type { SharedSql } from '../model/macros/library.js';
import { constantSql } from '../model/macros/variables.js';
import { fingerprintOf } from '../model/statement.js';
import type { TableContents } from '../options.js';
import { findSqlProblems, type SavedQueries, type SqlProblems } from '../query/broken-queries.js';
import type { Walk, Walked } from './walk/steps.js';

/** A place for the fingerprint of the last code and columns in which nothing was broken. */
export interface SoundSql {
  readonly read: () => Promise<string | undefined>;
  readonly write: (fingerprint: string) => Promise<void>;
}

/** @param stored The names of the stored tables. */
export async function sqlProblemsAfter(
  { engine, graph, selected, stored: tables, signal }: Walk,
  walked: Walked<TableContents>,
  stored: readonly string[],
  options: SharedSql & SavedQueries & { readonly soundSql?: SoundSql },
): Promise<SqlProblems> {
  const { queries = [], macros = [], vars = {}, soundSql } = options;
  if (queries.length + macros.length === 0) return {};
  const known = new Set([...graph.keys(), ...stored]);
  const shapes = new Map<string, TableContents['shape'] | undefined>();
  for (const name of known) {
    // A table that can't be read is reported when it is built or queried.
    const table = selected.has(name)
      ? walked.tables.get(name)
      : await tables.published(name).catch(() => undefined);
    shapes.set(name, table?.shape);
  }
  const fingerprint = fingerprintOf(
    queries,
    macros,
    Object.entries(vars).map(([name, value]) => [name, constantSql(value)]),
    [...shapes].map(([name, shape]) => [name, shape && shapeText(shape)]),
  );
  if ((await soundSql?.read()) === fingerprint) return {};
  const catalog = { known, shapeOf: (name: string) => Promise.resolve(shapes.get(name)) };
  const found = await engine.session(
    (session) => findSqlProblems(session, options, catalog),
    signal,
  );
  if (!found.brokenQueries && !found.macroErrors) await soundSql?.write(fingerprint);
  return found;
}
