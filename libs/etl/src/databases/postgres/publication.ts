/** Checks that the log will hold every change to a table, and tells when that may have lapsed. */
import { createHash } from 'node:crypto';
import { MwError } from '@mw/partitioned-store';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import type { Client } from 'pg';
import type { MatchedTable } from '../match-table.js';
import { rowsOf } from './connect.js';

/** The publication that the user creates, and all warehouses share. */
export const PUBLICATION = 'mw';

/**
 * `version` has all that can change a table's rows, or hide its changes, with no change in the log:
 * another server or table, an altered column, enum or publication, and partitions that come or go.
 */
const FACTS = `with parts as (
    select * from pg_class where oid = $1::regclass or oid in (select relid from pg_partition_tree($1::regclass))
  ), columns as (
    select xmin::text as version, * from pg_attribute where attrelid = $1::regclass and attname = any($2)
  ), types as (
    select unnest(array[t.oid, t.typelem, t.typbasetype]) as id from columns join pg_type t on t.oid = atttypid
  )
  select c.oid::text as id, c.relkind as kind, row_security_active(c.oid) as "hidesRows",
    array(select attname::text from columns where attgenerated <> '') as generated,
    array(select oid::regclass::text from parts where relkind = 'r' and relreplident <> 'f' and not exists (
      select from pg_index where indrelid = parts.oid and indimmediate
        and case relreplident when 'd' then indisprimary when 'i' then indisreplident end
        and $3 <@ array(select attname::text from pg_attribute
          where attrelid = parts.oid and attnum = any((indkey::int2[])[0:indnkeyatts - 1]))
    )) as unidentified,
    exists (select from parts where relpersistence <> 'p' or relkind = 'f') as unlogged,
    p.oid is not null as "hasPublication", p.pubviaroot as "viaRoot",
    p.pubinsert and p.pubupdate and p.pubdelete and p.pubtruncate as "hasAllActions",
    (select to_jsonb(t) from pg_publication_tables t where pubname = p.pubname
      and schemaname = n.nspname and tablename = c.relname) as published,
    concat_ws(' ', (pg_control_system()).system_identifier, (pg_control_checkpoint()).timeline_id,
      c.oid, p.oid, p.xmin,
      array(select oid from pg_publication_rel where prpubid = p.oid and prrelid = c.oid),
      array(select (oid, relreplident, case when oid <> c.oid then relfilenode end)::text from parts order by oid),
      array(select (attnum, version)::text from columns order by attnum),
      array(select enumlabel from pg_enum where enumtypid in (select id from types) order by oid)
    ) as version
  from pg_class c join pg_namespace n on n.oid = relnamespace
  left join pg_publication p on pubname = '${PUBLICATION}' where c.oid = $1::regclass`;

interface Facts {
  readonly id: string;
  readonly kind: string;
  readonly hidesRows: boolean;
  readonly unlogged: boolean;
  readonly generated: readonly string[];
  /** The table, or its partitions, where the log would not give the key of a deleted row. */
  readonly unidentified: readonly string[];
  readonly hasPublication: boolean;
  readonly hasAllActions: boolean | null;
  readonly viaRoot: boolean | null;
  readonly published: { rowfilter?: string | null; attnames?: string[] } | null;
  readonly version: string;
}

/** A table whose changes are in the log. */
export interface Published {
  /** Its number in the log. */
  readonly id: number;
  /** Changes can be added to earlier rows only while this stays the same. */
  readonly version: string;
}

const refuse = (problem: string, hint = 'Remove `sync: replication`, to read snapshots.') =>
  new MwError('NO_REPLICATION', problem, { hint });

/** Throws, with the SQL that mends it, unless the table can be replicated. */
export async function checkPublished(client: Client, table: MatchedTable): Promise<Published> {
  const { quoted } = table.remote;
  const names = table.columns.map(({ remote }) => remote.name);
  const key = table.columns.filter(({ isKey }) => isKey).map(({ remote }) => remote.name);
  const [facts] = await rowsOf<Facts>(client, FACTS, [quoted, names, key]);
  if (!facts || !'rp'.includes(facts.kind) || facts.unlogged)
    throw refuse(`${quoted} is a view, or a table whose changes are not logged`);
  if (facts.hidesRows) throw refuse(`${quoted} has row security, which replication ignores`);
  if (facts.generated.length > 0) {
    const hint = 'Leave it out, or derive it with `sql`.';
    throw refuse(`the log lacks the generated column ${facts.generated.join(', ')}`, hint);
  }
  // This comes before the advice to publish it, which would make the application's updates fail.
  if (facts.unidentified.length > 0) {
    const sql = facts.unidentified.map((name) => `\n  alter table ${name} replica identity full;`);
    const hint = `Use its primary key as the key, or have its owner run:${sql.join('')}`;
    throw refuse(`${quoted} has no replica identity that holds its key`, hint);
  }
  if (!table.isUnique) {
    const problem = `${quoted} has no unique index on its key, other than a deferrable one`;
    throw refuse(problem, 'Add one, or remove `sync: replication`.');
  }
  const sql = publishingSql(facts, quoted, names);
  if (sql) {
    const problem = `the publication ${PUBLICATION} does not have all changes to ${quoted}`;
    throw refuse(problem, `Have the table's owner run:\n  ${sql}`);
  }
  const version = createHash('sha256').update(facts.version).digest('hex').slice(0, 16);
  return { id: Number(facts.id), version };
}

function publishingSql(facts: Facts, quoted: string, names: readonly string[]) {
  const viaRoot = '(publish_via_partition_root = true)';
  const alter = `alter publication ${identifier(PUBLICATION)}`;
  const { published } = facts;
  if (!facts.hasPublication)
    return `create publication ${identifier(PUBLICATION)} for table ${quoted} with ${viaRoot};`;
  if (!facts.hasAllActions) return `${alter} set (publish = 'insert, update, delete, truncate');`;
  if (facts.kind === 'p' && !facts.viaRoot) return `${alter} set ${viaRoot};`;
  if (!published) return `${alter} add table ${quoted};`;
  const { rowfilter, attnames = names } = published;
  if (rowfilter || !names.every((name) => attnames.includes(name)))
    return `${alter} drop table ${quoted}; ${alter} add table ${quoted};`;
  return undefined;
}
