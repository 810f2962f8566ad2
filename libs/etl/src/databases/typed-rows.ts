/** The SQL that makes a table's rows, or rejects, of the text in a spool. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { identifier, literal, literals, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { ColumnError, declareColumns, derivationOrder } from '../source/columns.js';
import { castCell } from './casts.js';
import { deltaType, type DatabaseColumn } from './declaration.js';
import type { MatchedTable } from './match-table.js';
import { unescaped } from './spool.js';

/** The number of a row's first bad column among the declared ones, or NULL if it is sound. */
export const PROBLEM = '"mw$problem"';
/** For a bad row, its cells as a JSON object. */
const RAW = '"mw$raw"';

/** The derived columns, each after those that it reads. */
export async function derivedColumns(session: Session, { source }: MatchedTable) {
  const columns = source.columns.map((column) => {
    const { type } = column;
    return { ...column, type: type === 'bytes' ? 'text' : type };
  });
  if (columns.every(({ sql }) => sql === undefined)) return [];
  const declared = await declareColumns(session, { files: [], columns });
  return derivationOrder(declared).flatMap(({ name, reads }) => {
    if (reads.some((read) => read === name || !columns.some((column) => column.name === read)))
      throw new ColumnError(name, 'its sql may read only the other declared columns');
    return source.columns.filter((column) => column.name === name);
  });
}

/** How to type rows. */
export interface Typing {
  readonly table: MatchedTable;
  readonly derived: readonly DatabaseColumn[];
  readonly timezone: string;
  /** A query of the stored rows, for the values that changes leave out. */
  readonly stored?: string;
}

/** The key of each row of `texts`, as the table's columns. */
export function keyColumns({ table, timezone }: Pick<Typing, 'table' | 'timezone'>) {
  return table.columns.flatMap((column, n) =>
    column.isKey
      ? { name: identifier(column.name), value: castCell(`texts.c${n}`, column, timezone) }
      : [],
  );
}

/** The condition that a row of `texts` has the key of a row of `stored`. */
export const sameKey = (typing: Pick<Typing, 'table' | 'timezone'>): string =>
  keyColumns(typing)
    .map(({ name, value }) => `stored.${name} = (${value})`)
    .join(' and ');

/** A query of the declared columns, {@link PROBLEM} and {@link RAW}. */
export function typedSql(texts: string, typing: Typing): string {
  const { table, derived, timezone, stored } = typing;
  const { columns, source } = table;
  const values = columns.map((column, n) => {
    const name = identifier(column.name);
    const cast = castCell(`texts.c${n}`, column, timezone);
    const value = stored ? `case when texts.kept${n} then stored.${name} else ${cast} end` : cast;
    return `${value} as ${name}, texts.c${n} as "mw$${n}"`;
  });
  const join = stored ? `left join (${stored}) as stored on ${sameKey(typing)}` : '';
  let rows = `select texts.mark as "mw$mark", ${values.join(', ')} from (${texts}) as texts ${join}`;
  for (const [n, { name, type, sql = '' }] of derived.entries()) {
    const given = `"mw$derived${n}"`;
    const cast = `try_cast(${given} as ${sqlType(deltaType(type))})`;
    rows = `select *, ${cast} as ${identifier(name)} from (select *, try((${sql}\n)) as ${given} from (${rows}))`;
  }

  const tests = source.columns.map((column, place) => {
    const n = columns.findIndex(({ name }) => name === column.name);
    const name = identifier(column.name);
    const given = n < 0 ? `"mw$derived${derived.indexOf(column)}"` : `"mw$${n}"`;
    const isNeeded = column.required === true || table.key.includes(column.name);
    const lacks = isNeeded ? `${name} is null` : `${name} is null and ${given} is not null`;
    const isRounded = n < 0 && /^(integer|decimal)/.test(column.type);
    const rounded = isRounded ? ` or ${name} <> try_cast(${given} as double)` : '';
    return `when ${lacks}${rounded} or "mw$mark" = '${n}' then ${place}`;
  });
  const cells = columns.map(({ name }, n) => `${literal(name)}, ${unescaped(`"mw$${n}"`)}`);
  return `select ${declaredNames(table)}, ${PROBLEM},
      case when ${PROBLEM} is not null then json_object(${cells.join(', ')})::varchar end as ${RAW}
    from (select *, case ${tests.join('\n')} end as ${PROBLEM} from (${rows}))`;
}

/** The list of a table's columns, for a `select`. */
export const declaredNames = ({ source }: MatchedTable): string =>
  source.columns.map(({ name }) => identifier(name)).join(', ');

/** SQL for a cell of a reject's `raw`. */
export const rawCell = (raw: string, name: string): string =>
  `json_extract_string(${raw}, ${literal(`/${name.replaceAll('~', '~0').replaceAll('/', '~1')}`)})`;

/** A query of the bad rows of `typed`, with the columns of a rejects table. */
export function rejectsSql(typed: string, { source, columns }: MatchedTable): string {
  const reasons = source.columns.map(({ name, type, sql }, place) => {
    if (sql) return `when ${place} then ${literal(`no ${type} comes of its sql`)}`;
    const native = columns.find((column) => column.name === name)?.remote.native || 'value';
    const unfit = literal(`the database's ${native} does not fit ${type}`);
    return `when ${place} then if(${rawCell(RAW, name)} is null, 'it is required, and has no value', ${unfit})`;
  });
  return `select null::varchar as _file, null::bigint as _row, null::bigint as line,
      ${literals(source.columns.map(({ name }) => name))}[${PROBLEM} + 1] as column_name,
      case ${PROBLEM} ${reasons.join(' ')} end as reason, ${RAW} as raw
    from (${typed}) where ${PROBLEM} is not null`;
}

/** The error for more rejects than the source allows. It shows the first few, by key. */
export async function tooManyRejects(
  session: Session,
  rejects: string,
  { source, key }: MatchedTable,
  counts: { readonly rejected: number; readonly read: number },
): Promise<MwError> {
  const cells = key.map(
    (name) => `${literal(`${name}=`)} || ifnull(${rawCell('raw', name)}, 'NULL')`,
  );
  const value = `left(json_extract_string(raw, '/' || replace(replace(column_name, '~', '~0'), '/', '~1')), 60)`;
  const shown = await session.rows<{ text: string }>(
    `select concat('\n  ', concat_ws(', ', ${cells.join(', ')}), ': column ', column_name, ': ', reason,
      ': ' || ${value}) as text from (${rejects}) order by 1 limit 5`,
  );
  const problem = `${counts.rejected} of ${counts.read} rows rejected, and max_rejects is ${source.max_rejects ?? 0}`;
  return new MwError('TOO_MANY_REJECTS', problem + shown.map(({ text }) => text).join(''), {
    hint: 'Nothing was loaded. Declare the column as text, or raise max_rejects to set such rows aside.',
  });
}
