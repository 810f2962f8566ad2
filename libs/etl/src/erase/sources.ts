/** Finds values in all of a warehouse's sources, and takes them out. It reads no file and no database. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { didYouMean, type TableVersion, type Warehouse } from '@mw/partitioned-store/internal';
import { keyOf } from '../keyed/state.js';
import { resolveSource, type Source, type SourceDeclaration } from '../source/declaration.js';
import { LEDGER } from '../table/ledger.js';
import {
  addErasure,
  columnNamed,
  readErasures,
  type ErasureRule,
  type Erasures,
} from './erasures.js';
import { findErased, rulesOfValues, type ErasedValue, type SourceMatches } from './find.js';
import { eraseStored, isBehind, tablesBeside } from './stored.js';

/** What the sources hold of some values. */
interface FoundInSources {
  /** Each source that has one of the columns. */
  readonly sources: readonly SourceMatches[];
  /** Those sources, with their rejects and histories. */
  readonly tables: readonly string[];
  readonly withoutColumn: readonly string[];
  /** Tables that have one of the columns, and that mw did not write. */
  readonly foreign: readonly string[];
  /** Records the erasure, and saves pending versions without the rows. It fails with `CONFLICT` if others write. */
  readonly erase: () => Promise<void>;
}

interface Holding {
  readonly table: TableVersion;
  readonly source: Source | undefined;
  readonly rules: readonly ErasureRule[];
  readonly matches: SourceMatches;
}

/** @param declared The project's sources. One that is stored and no longer declared is searched too. */
export async function findInSources(
  session: Session,
  warehouse: Warehouse,
  values: readonly ErasedValue[],
  declared: Readonly<Record<string, SourceDeclaration>>,
): Promise<FoundInSources> {
  const stored = [];
  for (const name of await warehouse.tableNames()) stored.push(await warehouse.latest(name));
  const own = stored
    .filter((table) => table !== undefined)
    .filter(({ owner }) => owner === undefined);
  const known = await readErasures(warehouse.storage);
  const { salt } = known;

  const holding: Holding[] = [];
  const withoutColumn = [];
  const tables = [];
  for (const table of own.filter((each) => LEDGER.read(each) ?? keyOf(each))) {
    const declaration = declared[table.name];
    const source = declaration && resolveSource(declaration);
    const found = await findErased(session, warehouse, table, { salt, values, source });
    if (!found) {
      withoutColumn.push(table);
      continue;
    }
    holding.push({ table, source, ...found });
    const { rejects, history } = await tablesBeside(warehouse, table.name);
    tables.push(...[table, rejects, history].flatMap((each) => each?.name ?? []));
  }
  const ofSources = holding.flatMap((each) => each.rules);
  for (const value of values)
    checkIsFound(value, ofSources, [...holding.map(({ table }) => table), ...withoutColumn]);

  const erase = async () => {
    const rules = [...rulesOfValues(salt, values), ...ofSources].filter(
      (rule) => !isKnown(known, rule),
    );
    if (rules.length > 0 && !(await addErasure(warehouse.storage, known, rules)))
      throw new MwError('CONFLICT', 'another erasure was recorded meanwhile');
    const erasures = await readErasures(warehouse.storage);
    for (const { table, source, matches } of holding) {
      const { rows, superseded, history, rejects } = matches;
      if (isBehind(table, erasures) || rows + superseded + history + rejects > 0)
        await eraseStored(session, warehouse, table, erasures, source);
    }
  };
  const foreign = own.filter(
    (table) => !table.state && values.some(({ column }) => columnNamed(table, column)),
  );
  return {
    sources: holding.map(({ matches }) => matches),
    tables,
    withoutColumn: withoutColumn.map(({ name }) => name),
    foreign: foreign.map(({ name }) => name),
    erase,
  };
}

function isKnown({ rules }: Erasures, { table, columns, hashes }: ErasureRule): boolean {
  const alike = rules.filter(
    (rule) => rule.table === table && rule.columns.join() === columns.join(),
  );
  const known = new Set(alike.flatMap((rule) => rule.hashes));
  return hashes.every((hash) => known.has(hash));
}

/** A misspelt name must not look like a value that nothing holds. */
function checkIsFound(
  { table, column }: ErasedValue,
  rules: readonly ErasureRule[],
  sources: readonly TableVersion[],
): void {
  const isFor = (name: string | undefined) => table === undefined || table === name;
  if (rules.some((rule) => isFor(rule.table) && rule.columns[0] === column)) return;
  const meant = sources.filter(({ name }) => isFor(name));
  if (table !== undefined && meant.length === 0) {
    const hint = didYouMean(
      table,
      sources.map(({ name }) => name),
    );
    throw new MwError('UNKNOWN_TABLE', `no source named ${table} is stored`, {
      hint: hint ?? 'Name the source. The models that read it are rebuilt.',
    });
  }
  const columns = meant.flatMap((each) => each.columns.map(({ name }) => name));
  const problem = table === undefined ? 'no stored source has a column' : `${table} has no column`;
  throw new MwError('UNKNOWN_COLUMN', `${problem} ${column}`, {
    hint: didYouMean(column, columns),
  });
}
