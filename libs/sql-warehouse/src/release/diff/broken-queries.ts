/** The saved queries that a change of tables or columns breaks. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { withLocation } from '@mw/partitioned-store/internal';
import { readLibrary, type SharedSql } from '../../model/macros/library.js';
import { outlineQuery } from '../../model/outline.js';
import type { SqlFile } from '../../model/sql-file.js';
import type { BrokenQuery } from './result.js';
import type { Side, Sides } from './sides.js';

/** Those that bind to the earlier side and not to the later. They meet only empty tables, so no error quotes a row. */
export async function findBrokenQueries(
  session: Session,
  { before, after }: Sides,
  queries: readonly SqlFile[],
  shared: SharedSql,
): Promise<BrokenQuery[]> {
  const { library } = await readLibrary(session, shared);
  const errorOn = async ({ names, open }: Side, query: SqlFile) => {
    const shapeOf = async (name: string) => {
      const table = await open(name);
      if (!table) throw new MwError('UNKNOWN_TABLE', `no table named ${name}`);
      return table;
    };
    try {
      await outlineQuery(
        session,
        query,
        { known: new Set(names), library, vars: shared.vars },
        shapeOf,
      );
      return undefined;
    } catch (error) {
      session.signal?.throwIfAborted();
      return withLocation(error, { file: query.file ?? query.name });
    }
  };
  const broken = [];
  for (const query of queries) {
    const error = await errorOn(after, query);
    if (error && !(await errorOn(before, query))) broken.push({ name: query.name, error });
  }
  return broken;
}
