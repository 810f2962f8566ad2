/** What differs between the newest release and an earlier one, or a branch. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { placed, type TableVersion } from '@mw/partitioned-store/internal';
import { readGraph, selectTables } from '../../model/graph.js';
import type { SqlFile } from '../../model/sql-file.js';
import type { Selection, WarehouseOptions } from '../../options.js';
import { withRecomputingEngine } from '../../run/engine.js';
import { findBrokenQueries } from './broken-queries.js';
import { keyOf } from './keys.js';
import type { Diff, TableDiff } from './result.js';
import { openSides, type DiffTarget } from './sides.js';
import { diffTable } from './table.js';

/** What to compare. */
export interface DiffOptions extends WarehouseOptions, DiffTarget, Pick<Selection, 'select'> {
  /** How many added, removed and changed rows of each table to give. The default is 3 of each. */
  readonly examples?: number;
  /** The saved queries to try on both sides. */
  readonly queries?: readonly SqlFile[];
}

/** Compares stored tables row by row. It reads only the files that differ, and changes nothing. */
export async function diff(options: DiffOptions): Promise<Diff> {
  const { examples = 3, queries = [], signal } = options;
  if (!Number.isSafeInteger(examples) || examples < 0)
    throw new MwError('BAD_OPTION', 'the number of examples must be a whole number');
  return withRecomputingEngine(options, (engine) =>
    engine.session(async (session) => {
      const sides = await openSides(session, options.warehouse, options);
      const { before, after } = sides;
      const stored = [...new Set([...before.names, ...after.names])].sort();
      const isSelected = await selectionOf(session, options, stored);

      const tables: TableDiff[] = [];
      for (const name of stored.filter((each) => isSelected(each) && !sides.share(each))) {
        try {
          const both = { before: await before.open(name), after: await after.open(name) };
          const findKey = () => keyOf(options, (both.after ?? both.before) as TableVersion);
          const table = { name, ...both, findKey, examples };
          // Its own session frees the differing rows of one table before the next is read.
          const found = await engine.session((own) => diffTable(own, table), signal);
          if (found) tables.push(found);
        } catch (error) {
          signal?.throwIfAborted();
          throw placed(error, { table: name });
        }
      }
      return {
        tables,
        brokenQueries: await findBrokenQueries(
          session,
          sides,
          queriesAtRisk(queries, tables),
          options,
        ),
        held: after.held.filter(isSelected).sort(),
        before: before.label,
        after: after.label,
      };
    }, signal),
  );
}

/** A stored table can be selected even if the project no longer makes it. */
async function selectionOf(
  session: Session,
  options: DiffOptions,
  stored: readonly string[],
): Promise<(name: string) => boolean> {
  const { select = [], models = [], sources = [] } = options;
  if (select.length === 0) return () => true;
  const made = [...models.map(({ name }) => name), ...sources.flatMap(({ tables }) => tables)];
  const others = stored.filter((name) => !made.includes(name)).map((name) => ({ tables: [name] }));
  const selected = selectTables(
    await readGraph(session, models, [...sources, ...others], options),
    select,
  );
  return (name) => selected.has(name);
}

/** Changed rows break no query, so most diffs need to bind none. */
function queriesAtRisk(queries: readonly SqlFile[], tables: readonly TableDiff[]) {
  const isReshaped = ({ status, columns }: TableDiff) =>
    status !== 'added' && columns.some((each) => each.status !== 'changed' || each.previousType);
  return tables.some(isReshaped) ? queries : [];
}
