/** Reads PostgreSQL's tables and views. */
import { MwError } from '@mw/partitioned-store';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import type { Client } from 'pg';
import { listOf } from '../../source/column-type.js';
import type { DatabaseType } from '../declaration.js';
import { decimalTypes, type Reader, type RemoteColumn } from '../reader.js';
import { copyOut, disconnect, rowsOf } from './connect.js';

/** Each column's type, followed down through domains and at most one array. */
const COLUMNS = `with recursive types as (
    select attnum, attname, atttypid as id, atttypmod as modifier, false as listed, 0 as depth,
      format_type(atttypid, atttypmod) as native
    from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped
    union all
    select attnum, attname, case typtype when 'd' then typbasetype else typelem end,
      greatest(modifier, typtypmod), listed or typtype <> 'd', depth + 1, native
    from types join pg_type on oid = id
    where typtype = 'd' or (typinput = 'array_in'::regproc and not listed)
  )
  select distinct on (attnum) attname as name, native, modifier, listed,
    case when typnamespace = 'pg_catalog'::regnamespace then typname else '' end as base
  from types join pg_type on oid = id order by attnum, depth desc`;

const KEYS = `select indisprimary as "isPrimary", indimmediate as "isImmediate", array(
    select attname::text from unnest(indkey) with ordinality as k(number, place)
    join pg_attribute on attrelid = indrelid and attnum = number
    where place <= indnkeyatts order by place) as columns
  from pg_index
  where indrelid = $1::regclass and indisunique and indisvalid and indpred is null and indexprs is null
    and not exists (select from pg_inherits join pg_class on oid = inhrelid
      where inhparent = indrelid and not relispartition)`;

/** A snapshot sees no rows in a table that was truncated or rewritten after it began. */
const REWRITTEN = `select from pg_locks join pg_class on pg_class.oid = relation
  where pid = pg_backend_pid() and relkind in ('r', 'm') and relfilenode <> 0
    and relfilenode <> pg_relation_filenode(pg_class.oid)`;

const TYPES = new Map<string, DatabaseType>([
  ['int2', 'integer'],
  ['int4', 'integer'],
  ['int8', 'integer'],
  ['oid', 'integer'],
  ['float4', 'double'],
  ['float8', 'double'],
  ['bool', 'boolean'],
  ['date', 'date'],
  ['timestamp', 'timestamp'],
  ['timestamptz', 'timestamp'],
  ['json', 'json'],
  ['jsonb', 'json'],
  ['bytea', 'bytes'],
]);

interface ColumnRow {
  readonly name: string;
  readonly native: string;
  readonly base: string;
  /** For a numeric: 4 more than its precision in the high half and its scale in the low. */
  readonly modifier: number;
  readonly listed: boolean;
}

function columnOf({ name, native, base, modifier, listed }: ColumnRow): RemoteColumn {
  const digits = modifier < 0 ? [] : [(modifier - 4) >> 16, (modifier - 4) & 0xffff];
  const scalars = base === 'numeric' ? decimalTypes(...digits) : [TYPES.get(base) ?? 'text'];
  const lists = scalars.map((type) => listOf(type === 'bytes' ? 'text' : type));
  // The items of a box[] are parted by semicolons.
  const types: DatabaseType[] = listed && base !== 'box' ? [...lists, 'text'] : scalars;
  return { name, native, types, typed: scalars.length === 1, utc: base === 'timestamptz' };
}

/** A reader over an open connection. */
export function postgresReader(client: Client): Reader {
  return {
    begin: async () => {
      await client.query('begin isolation level repeatable read, read only');
    },
    describe: async (name) => {
      const [found] = await rowsOf<{ schema: string; table: string }>(
        client,
        `select nspname as schema, relname as table
        from pg_class join pg_namespace on pg_namespace.oid = relnamespace
        where pg_class.oid = to_regclass($1) and relkind in ('r', 'p', 'v', 'm', 'f')`,
        [name.map(identifier).join('.')],
      );
      if (!found) return undefined;
      const quoted = `${identifier(found.schema)}.${identifier(found.table)}`;
      const columns = await rowsOf<ColumnRow>(client, COLUMNS, [quoted]);
      type Key = { isPrimary: boolean; isImmediate: boolean; columns: string[] };
      const keys = await rowsOf<Key>(client, KEYS, [quoted]);
      return {
        quoted,
        columns: columns.map(columnOf),
        primaryKey: keys.find((key) => key.isPrimary)?.columns ?? [],
        uniqueKeys: keys.filter((key) => key.isImmediate).map((key) => key.columns),
      };
    },
    copy: async (table, columns, spool) => {
      const names = columns.map(({ remote }) => identifier(remote.name));
      const rows = await copyOut(client, `select null, ${names.join(', ')} from ${table.quoted}`);
      for await (const bytes of rows) await spool.write(bytes);
      if ((await rowsOf(client, REWRITTEN)).length > 0)
        throw new MwError('CONFLICT', `${table.quoted} was rewritten while it was read`);
    },
    close: () => disconnect(client),
  };
}
