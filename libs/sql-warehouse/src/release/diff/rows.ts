/**
 * Finds the rows that differ. Equal rows cancel first, as multisets, and only the rest are matched by
 * key. So the result is the same whichever equal files were skipped, even where a key repeats.
 */
import type { Column, FileSet } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { comparedSql, isRetyped, type Both, type ColumnPair, type When } from './columns.js';

/**
 * Names two relations of a session. In `surplus`, each row has `n`: how many more copies of it the
 * later side has than the earlier. `matches` has a `before` and an `after`, which are rows of
 * `surplus`, a `kind` and a number of `copies`.
 */
export interface DifferingRows {
  /** The column of `surplus` by which a pair is compared. */
  readonly compared: (pair: ColumnPair) => string;
  /** Where `surplus` has a column's own value. */
  readonly valueOf: (when: When, column: Column) => string;
}

/** Defines `surplus` and `matches` in the session. With no `key`, no row is changed. */
export async function findDifferingRows(
  session: Session,
  tables: Both<FileSet>,
  pairs: readonly ColumnPair[],
  key: readonly ColumnPair[],
): Promise<DifferingRows> {
  const compared = (pair: ColumnPair) => `c${pairs.indexOf(pair)}`;
  const plainPair = (when: When, column: Column) =>
    pairs.find((pair) => pair[when] === column && !isRetyped(pair));
  // Columns that came, went or changed type ride along in a struct, for examples and sums.
  const othersOf = (when: When) => tables[when].columns.filter((each) => !plainPair(when, each));
  const withOthers = (['before', 'after'] as const).filter((when) => othersOf(when).length > 0);

  const sideSql = (when: When) => {
    const values = pairs.map((pair) => `${comparedSql(pair, when)} as ${compared(pair)}`);
    const fields = othersOf(when).map(({ name }, n) => `v${n}: ${identifier(name)}`);
    const others = withOthers.map(
      (side) => `${side === when ? `{${fields.join(', ')}}` : 'null'} as ${side}_only`,
    );
    const list = [...values, ...others, `${when === 'after' ? 1 : -1} as n`];
    return `select ${list.join(', ')} from (${scanSql(tables[when])})`;
  };
  const both = `${sideSql('before')} union all ${sideSql('after')}`;
  const mayMatch = pairs.length > 0 && Object.values(tables).every(({ files }) => files.length > 0);
  if (mayMatch) {
    const others = withOthers.map((side) => `min(${side}_only) as ${side}_only`);
    const list = [...pairs.map(compared), ...others, 'sum(n)::bigint as n'].join(', ');
    await session.define(
      'table',
      'surplus',
      `from (select ${list} from (${both}) group by ${pairs.map(compared).join(', ')}) where n <> 0`,
    );
  } else {
    await session.define('view', 'surplus', both);
  }

  if (mayMatch && key.length > 0) await matchByKey(session, key.map(compared), pairs.map(compared));
  else await session.define('view', 'matches', UNMATCHED);
  return {
    compared,
    valueOf: (when, column) => {
      const pair = plainPair(when, column);
      return pair ? compared(pair) : `${when}_only.v${othersOf(when).indexOf(column)}`;
    },
  };
}

const UNMATCHED = `select s as before, s as after, if(n > 0, 'added', 'removed') as kind, abs(n) as copies
  from surplus as s`;

/** Rows with one key, which may be NULL, are paired in the order of their values. */
async function matchByKey(session: Session, key: readonly string[], all: readonly string[]) {
  const group = `${key.join(', ')}, n > 0`;
  const repeats = await session.rows(
    `select 1 from surplus group by ${group} having sum(abs(n)) > 1 limit 1`,
  );
  const numbered =
    repeats.length === 0
      ? 'select *, 1 as nth from surplus'
      : `select *, row_number() over (partition by ${group} order by ${all.join(', ')}) as nth
         from (select *, unnest(range(abs(n))) as copy from surplus)`;
  const equal = [...key, 'nth'].map((column) => `b.${column} is not distinct from a.${column}`);
  await session.define(
    'table',
    'matches',
    `with numbered as (${numbered})
     select b as before, a as after, 1 as copies,
       case when b.n is null then 'added' when a.n is null then 'removed' else 'changed' end as kind
     from (from numbered where n < 0) as b full join (from numbered where n > 0) as a
       on ${equal.join(' and ')}`,
  );
}
