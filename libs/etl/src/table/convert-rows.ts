/**
 * Fits stored rows to a changed declaration. Their files may have gone, so the new values come from
 * the stored ones, and a change that would lose any is refused.
 */
import { MwError, type DataType, type FileSet } from '@mw/partitioned-store';
import { identifier, literals } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import { PROBLEM } from '../rows/cast-rows.js';
import { headerKey } from '../rows/header-names.js';
import { meaningsOf, storedColumnsOf, type StoredColumn } from '../source/changes.js';
import { declarableType, storedType } from '../source/column-type.js';
import { FILE_VERSION, shapeOf } from '../source/columns.js';
import { conversionSql, LOST } from './conversion-sql.js';
import { anyOf, convertValue, type Converted } from './convert-value.js';
import type { Edit, Reshape } from './edits.js';
import type { Entry } from './ledger.js';
import { undeclaredFolders, type Work } from './read-steps.js';
import { isFilled, planColumns, type ColumnPlan } from './stored-values.js';
import type { Target } from './target.js';

/** The rows that stay in a table, and what a declaration makes of their columns. */
export interface StoredRows {
  readonly sql: string;
  readonly plans: readonly ColumnPlan[];
  /** The stored columns that stay, and that no declared column takes. */
  readonly leftovers: readonly (StoredColumn & { readonly value: string })[];
}

/** @param dropEmpty Leave out the undeclared columns that have no value in these rows. */
export async function readStoredRows(
  { target, columns, tableEdits }: Work,
  table: FileSet,
  edits: readonly Edit[],
  dropEmpty: boolean,
): Promise<StoredRows> {
  const { session } = await target.open();
  const stored = storedColumnsOf(table, target.state.ledger);
  const plans = planColumns(columns, stored, target);
  const declared = new Set(columns.map(({ name }) => name));
  const others = stored.flatMap((column) => {
    if (declared.has(column.name) || column.derived) return [];
    const name = identifier(column.name);
    const inputs = plans.find((plan) => plan.inputs.includes(column))?.inputs;
    if (!inputs) return { ...column, value: name };
    // Where a row has a value under a column's name and under its alias, the second stays beside it.
    const outranked = anyOf(inputs.slice(0, inputs.indexOf(column)).map(isFilled));
    return { ...column, value: `(case when ${outranked} then ${name} end)` };
  });
  const sql = tableEdits.staying(table, edits);
  const { counts } = await session.row<{ counts: number[] }>(
    `select [${others.map(({ value }) => `count(${value})`).join(', ')}]::double[] as counts from (${sql})`,
  );
  const mayBeEmpty = ({ name, value, declaredAs }: (typeof others)[number]) =>
    !dropEmpty && declaredAs === undefined && value === identifier(name);
  const leftovers = others.filter((column, n) => (counts[n] ?? 0) > 0 || mayBeEmpty(column));
  return { sql, plans, leftovers };
}

/**
 * Call it once the files have been read, since they decide the types of undeclared columns. It adds
 * those that only the stored rows have.
 */
export async function convertRows(
  work: Work,
  stored: StoredRows,
  retained: readonly Entry[],
): Promise<Reshape> {
  const { target, extras } = work;
  const { source, table } = target;
  const undeclared = convertLeftovers(work, stored);
  const known = new Set([...extras.keys()].map(headerKey));
  for (const { name, type } of undeclaredFolders(work, retained))
    if (!known.has(headerKey(name))) extras.set(name, storedType(type));

  const { select, names } = conversionSql(work, stored.plans, undeclared, retained);
  await checkConversion(work, stored, select(stored.sql));
  const shape = shapeOf(source, extras);
  const hadVersions = table?.columns.some(({ name }) => name === FILE_VERSION.name);
  return {
    partitionBy: shape.partitionBy,
    sql: (rows, generation) => {
      const list = shape.columns.flatMap(({ name }) => {
        if (name === FILE_VERSION.name && !hadVersions)
          return `${generation + 1}::bigint as ${name}`;
        return extras.has(name) && !names.has(name) ? [] : identifier(name);
      });
      return `select ${list.join(', ')} from (${select(rows)})`;
    },
  };
}

function convertLeftovers({ target, extras }: Work, { leftovers }: StoredRows) {
  const rules = { timezone: target.timezone, spelling: { mark: target.source.decimal } };
  const spellings = new Map(Array.from(extras.keys(), (name) => [headerKey(name), name]));
  const converted = leftovers.map(({ name: old, type: from, value }): [string, Converted] => {
    const name = spellings.get(headerKey(old)) ?? old;
    const type: DataType = extras.get(name) ?? from;
    extras.set(name, type);
    const to = declarableType(type);
    if (typeName(type) === typeName(from)) return [name, { value, lost: 'false' }];
    return [name, to ? convertValue(value, from, to, rules) : { value: 'null', lost: 'true' }];
  });
  return new Map(converted);
}

/** The first column that some stored rows can't be given. */
interface Fault {
  readonly name: string;
  /** A stored value would be lost. If not, the column would have none, and must. */
  readonly loses: boolean;
  readonly count: number;
  readonly paths: readonly string[];
}

async function checkConversion({ target }: Work, { plans }: StoredRows, rows: string) {
  const { session } = await target.open();
  const names = literals(plans.map(({ column }) => column.name));
  const [fault] = await session.rows<Fault>(
    `select coalesce(lost, ${names}[problem + 1]) as name, lost is not null as loses,
       count(*)::double as count, list_sort(list(distinct _file)) as paths
     from (select ${LOST} as lost, ${PROBLEM} as problem, _file from (${rows}))
     where lost is not null or problem is not null
     group by all order by name, loses desc limit 1`,
  );
  if (fault) throw filesGone(target, fault);
}

function filesGone(
  { source, timezone, state, conceal }: Target,
  { name, loses, count, paths }: Fault,
) {
  const was = state.ledger?.meanings[name];
  const now = meaningsOf(source, timezone, conceal)[name];
  const change =
    was === now
      ? `the files give ${name} another type`
      : `${name} was ${was ?? 'not declared'} and would be ${now ?? 'not declared'}`;
  const cause = loses
    ? `${change}, which their stored values can't give without loss`
    : `their stored values give no ${name}, which is required or whose sql fails`;
  const more = paths.length > 3 ? ` and ${paths.length - 3} more` : '';
  const problem = `${count} rows are from files that have gone: ${paths.slice(0, 3).join(', ')}${more}. They can't be read again, and ${cause}`;
  return new MwError('FILES_GONE', problem, {
    hint: 'Put the files back, undo the change, or give up their rows with mw forget.',
  });
}
