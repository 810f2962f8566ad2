/** The query that gives stored rows the columns of a changed declaration. */
import { identifier, literal, literals } from '@mw/partitioned-store/duckdb/internal';
import { constantsSql, folderConstants } from '../files/constants.js';
import { deriveSql, PROBLEM } from '../rows/cast-rows.js';
import { FILE_VERSION } from '../source/columns.js';
import type { Converted } from './convert-value.js';
import type { Entry } from './ledger.js';
import type { Work } from './read-steps.js';
import type { ColumnPlan } from './stored-values.js';

/** Holds the name of the first column whose stored value a row would lose. */
export const LOST = '"mw$lost"';
const PLACE = '"mw$place"';

/** The name that goes with the first condition that holds. */
function firstOf(tests: readonly { readonly name: string; readonly lost: string }[]): string {
  const branches = tests.map(({ name, lost }) => `when ${lost} then ${literal(name)}`);
  return tests.length === 0 ? 'null::varchar' : `case ${branches.join(' ')} end`;
}

/**
 * `select` turns a query of stored rows into one with the columns in `names`, the lineage,
 * {@link LOST} and {@link PROBLEM}.
 */
export function conversionSql(
  work: Work,
  plans: readonly ColumnPlan[],
  undeclared: ReadonlyMap<string, Converted>,
  retained: readonly Entry[],
) {
  const { timezone, table } = work.target;
  const converted = [
    ...plans.map(({ column: { name }, value, lost }) => ({ name, value, lost })),
    ...Array.from(undeclared, ([name, each]) => ({ name, ...each })),
  ];
  const values = new Map(converted.map(({ name, value }) => [name, value]));
  const folders = folderSql(work, retained);
  for (const { name, value } of folders.constants)
    values.set(name, `coalesce(${values.get(name) ?? 'null'}, ${value})`);

  const replaced = plans.flatMap(({ column: { name }, replaces }, n) =>
    replaces ? { name, kept: `"mw$was${n}"`, ...replaces } : [],
  );
  const versions = table?.columns.filter(({ name }) => name === FILE_VERSION.name) ?? [];
  const list = [
    ...Array.from(values, ([name, value]) => `${value} as ${identifier(name)}`),
    ...replaced.map(({ value, kept }) => `${value} as ${kept}`),
    ...['_file', '_row', ...versions.map(({ name }) => name)],
    `${firstOf([...converted, ...replaced])} as ${LOST}`,
    `null::smallint as ${PROBLEM}`,
  ];
  const overwritten = replaced.map(({ name, kept }) => ({
    name,
    lost: `${kept} is not null and ${kept} is distinct from ${identifier(name)}`,
  }));
  const columns = plans.map(({ column, derive }) =>
    derive ? column : { ...column, sql: undefined },
  );
  const select = (rows: string) => {
    const typed = `select ${list.join(', ')} from (${rows}) ${folders.join}`;
    return `select * replace (coalesce(${LOST}, ${firstOf(overwritten)}) as ${LOST})
      from (${deriveSql(typed, columns, timezone)})`;
  };
  return { select, names: new Set(values.keys()) };
}

/** What the folders of files that have gone give to their rows. */
function folderSql({ target, columns, extras }: Work, retained: readonly Entry[]) {
  const constantsOf = folderConstants(columns, extras);
  const files = [...new Map(retained.map((entry) => [entry.path, entry])).values()]
    .map((entry) => ({ path: entry.path, constants: constantsOf(entry) }))
    .filter(({ constants }) => constants.length > 0);
  const places = `select unnest(${literals(files.map(({ path }) => path))}) as "mw$path",
    unnest(range(1, ${files.length + 1})) as ${PLACE}`;
  return {
    constants: constantsSql(files, PLACE, { columns, timezone: target.timezone }),
    join: files.length === 0 ? '' : `left join (${places}) on "mw$path" = _file`,
  };
}
