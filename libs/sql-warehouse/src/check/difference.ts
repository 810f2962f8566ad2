/** The rows by which two tables with the same columns differ. */
import type { FileSet, PartitionKey } from '@mw/partitioned-store';
import { scanSql, type Row, type Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { sortKeys } from '@mw/partitioned-store/internal';

/**
 * Floating-point values count as equal if they differ by at most this fraction, because the last
 * digits of a sum depend on the order of its terms.
 */
export const TOLERANCE = { double: 1e-9, float: 1e-5 } as const;

const ROWS_SHOWN = 5;

/** Rows that only one side has. */
export interface Surplus {
  readonly count: number;
  /** The first few. */
  readonly rows: readonly Row[];
}

export interface RowDifference {
  readonly partitions: readonly PartitionKey[];
  readonly missing: Surplus;
  readonly unexpected: Surplus;
}

export async function compareRows(
  session: Session,
  expected: FileSet,
  actual: FileSet,
): Promise<RowDifference> {
  const loose = expected.columns.flatMap(({ name, type }, n) => {
    const inexact = [type, actual.columns[n]?.type].find(
      (each) => each === 'double' || each === 'float',
    );
    return inexact ? [{ column: identifier(name), share: TOLERANCE[inexact] }] : [];
  });
  const exact = expected.columns
    .map(({ name }) => identifier(name))
    .filter((name) => !loose.some(({ column }) => column === name));

  // Rows that agree in every exact column are paired in the order of their other values.
  const pairing = `row_number() over (${exact.length > 0 ? `partition by ${exact.join(', ')}` : ''}
    order by ${loose.map(({ column }) => column).join(', ') || '(select 1)'}) as "mw$n"`;
  const only = (a: FileSet, b: FileSet) =>
    `select *, ${pairing} from (from (${scanSql(a)}) except all from (${scanSql(b)}))`;
  await session.define('table', 'wanted', only(expected, actual));
  await session.define('table', 'found', only(actual, expected));
  const matches = [
    ...[...exact, '"mw$n"'].map((column) => `a.${column} is not distinct from b.${column}`),
    ...loose.map(
      ({ column: c, share }) =>
        `(a.${c} is not distinct from b.${c} or (isfinite(a.${c} - b.${c})
          and abs(a.${c} - b.${c}) <= ${share} * greatest(abs(a.${c}), abs(b.${c}), 1)))`,
    ),
  ].join(' and ');

  const [partition] = expected.partitionBy;
  const partitions: PartitionKey[] = [];
  const surplus = async (a: string, b: string): Promise<Surplus> => {
    const rows = `(select a.* exclude ("mw$n") from ${a} as a anti join ${b} as b on ${matches})`;
    const key = partition === undefined ? `'*'` : `${identifier(partition)}::varchar`;
    const counts = await session.rows<{ key: PartitionKey; n: number }>(
      `select ${key} as key, count(*)::double as n from ${rows} group by 1`,
    );
    partitions.push(...counts.map((each) => each.key));
    const count = counts.reduce((total, { n }) => total + n, 0);
    return { count, rows: await session.rows(`from ${rows} order by all limit ${ROWS_SHOWN}`) };
  };
  const missing = await surplus('wanted', 'found');
  const unexpected = await surplus('found', 'wanted');
  return { partitions: sortKeys(partitions), missing, unexpected };
}
