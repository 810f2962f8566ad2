/** Writes the declaration of a database's table, for `mw add`. */
import { MwError } from '@mw/partitioned-store';
import { withEngine, type EngineOptions, type Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { didYouMean } from '@mw/partitioned-store/internal';
import { distinctNames } from '../rows/header-names.js';
import type { Address } from './address.js';
import { castCell } from './casts.js';
import { resolveDatabaseSource, type DatabaseColumnDeclaration } from './declaration.js';
import type { DatabaseDeclaration, DatabaseType } from './declaration.js';
import { spoolTable } from './extract.js';
import { findColumn, findTable, noKey } from './match-table.js';
import { withSnapshot } from './open.js';
import type { Reader, RemoteColumn, RemoteTable } from './reader.js';

/** What {@link inferDatabaseSource} found. */
export interface DatabaseInference {
  readonly source: DatabaseDeclaration;
  readonly rows: number;
  readonly columns: readonly {
    readonly name: string;
    readonly type: string;
    /** Its name and type in the database. */
    readonly header: string;
    readonly native: string;
    /** How many of its values no type holds, such as an infinite date. */
    readonly unfit: number;
  }[];
}

/** Reads every row, and gives each column the best type that holds all of its values. */
export async function inferDatabaseSource(
  given: Omit<DatabaseDeclaration, 'columns'>,
  options: EngineOptions & { readonly address: Address; readonly signal?: AbortSignal },
): Promise<DatabaseInference> {
  const { address, signal } = options;
  const { table, rows, choices } = await withEngine(options, (engine) =>
    withSnapshot(address, signal, async (reader) => {
      const found = await findTable(reader, given.from);
      if (given.key === undefined && found.primaryKey.length === 0) throw noKey(given.from);
      const choose = (session: Session) => chooseTypes(session, reader, found, engine.scratch);
      return { table: found, ...(await engine.session(choose, signal)) };
    }),
  );
  const headers = table.columns.map(({ name }) => name);
  const names = distinctNames(headers, given.history ? ['valid_from', 'valid_to'] : []);
  const columns = choices.map(({ remote, type, unfit }, n) => {
    return { name: names[n] ?? '', type, header: remote.name, native: remote.native, unfit };
  });
  const named = (wanted: string) => {
    const header = findColumn(table, wanted)?.name;
    const column = columns.find((each) => each.header === header);
    if (column) return column;
    const hint = didYouMean(wanted, headers);
    throw new MwError('UNKNOWN_COLUMN', `${given.from} has no column ${wanted}`, { hint });
  };

  const declared: Record<string, string | DatabaseColumnDeclaration> = {};
  for (const { name, type, header } of columns)
    declared[name] = findColumn(table, name)?.name === header ? type : { type, header };
  const by = given.partition === undefined ? undefined : named(given.partition);
  let partition = by?.name;
  if (by?.type === 'timestamp') {
    [partition = ''] = distinctNames(['day'], names);
    declared[partition] = { type: 'date', sql: `${identifier(by.name)}::date` };
  }
  const key = [given.key ?? table.primaryKey].flat().map((name) => named(name).name);
  const { database, from, ...others } = given;
  const source = { database, from, ...others, key, partition, columns: declared };
  resolveDatabaseSource(source);
  return { source, rows, columns };
}

interface Choice {
  readonly remote: RemoteColumn;
  readonly type: DatabaseType;
  readonly unfit: number;
}

async function chooseTypes(session: Session, reader: Reader, table: RemoteTable, scratch: string) {
  // A column that may be text or bytes is read as its first type, which marks the other kind.
  const columns = table.columns.map((remote) => ({ remote, type: remote.types[0] ?? 'text' }));
  const spool = await spoolTable(reader, { remote: table, columns }, scratch);
  const counts = columns.map(({ remote, type: first }, n) => {
    const unfit = remote.types.map((type) => {
      const marked = `mark = '${n}'`;
      if (type === 'bytes' && first !== 'bytes') return '0';
      const cast = castCell(`c${n}`, { remote, type, repeated_time: 'later' }, session.timezone);
      return `count(*) filter (${marked} or (c${n} is not null and (${cast}) is null))`;
    });
    return `[${unfit.join(', ')}]::double[]`;
  });
  const { rows, unfit } = await session.row<{ rows: number; unfit: number[][] }>(
    `select count(*)::double as rows, [${counts.join(', ')}] as unfit ${spool.sql(columns.length)}`,
  );
  const choices = columns.map(({ remote }, n): Choice => {
    const misses = unfit[n] ?? [];
    const fewest = Math.min(...misses);
    return { remote, type: remote.types[misses.indexOf(fewest)] ?? 'text', unfit: fewest };
  });
  return { rows, choices };
}
