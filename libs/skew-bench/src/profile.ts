/** Shows how a table's rows would be spread over partitions if it were shuffled by one column. */
import { Decimal, partitionOf, type Key } from '@mw/mapreduce';
import { MwError, type FileSet } from '@mw/partitioned-store';
import { didYouMean, typeName } from '@mw/partitioned-store/internal';
import { scanSql, withEngine, type EngineOptions } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { checkRange } from './limits.js';
import { skewRatio } from './results/result.js';

/** How to profile. */
export interface ProfileOptions extends Pick<EngineOptions, 'memory' | 'scratch'> {
  /** The default is 4. */
  readonly partitions?: number;
  readonly signal?: AbortSignal;
}

/** The outcome of {@link profileKey}. */
export interface KeyProfile {
  readonly rows: number;
  readonly keys: number;
  /** The ten most frequent. One is `heavy` if it alone fills over half of a mean partition. */
  readonly topKeys: readonly { key: string | null; rows: number; share: number; heavy: boolean }[];
  readonly heavyKeys: number;
  /** The rows in each partition, using the hash function of `@mw/mapreduce`. */
  readonly partitionRows: readonly number[];
  readonly skewRatio: number;
  /**
   * The fewest salt buckets for the heavy keys that bring the skew ratio near its best. 1 means no
   * salting.
   */
  readonly saltBuckets: number;
  readonly saltedSkewRatio: number;
}

/** Up to this skew ratio, salting is not suggested. */
const EVEN_ENOUGH = 1.2;

/** Counts every value of a column exactly. */
export async function profileKey(
  table: FileSet,
  column: string,
  options: ProfileOptions = {},
): Promise<KeyProfile> {
  const { partitions = 4, signal, memory, scratch } = options;
  checkRange({ partitions }, 1, 4096);
  const found = table.columns.find(({ name }) => name.toLowerCase() === column.toLowerCase());
  if (!found) {
    const hint = didYouMean(
      column,
      table.columns.map(({ name }) => name),
    );
    throw new MwError('UNKNOWN_COLUMN', `the table has no column ${column}`, { hint });
  }
  const type = typeName(found.type);
  const name = identifier(found.name);
  if (typeof found.type !== 'string' || type === 'binary')
    throw new MwError('BAD_OPTION', `${column} is a ${type}, which cannot be a key`);

  const partitionRows = new Array<number>(partitions).fill(0);
  const counted: { key: string | null; rows: number; home: number }[] = [];
  let keys = 0;
  let rows = 0;
  await withEngine({ memory, scratch }, (engine) =>
    engine.session(async (session) => {
      // Format a timestamp as a job sees it, so that it has the same hash.
      const key = type === 'timestamp' ? `strftime(${name}, '%Y-%m-%dT%H:%M:%S.%fZ')` : name;
      const sql = `select ${key}, count(*)::double from (${scanSql(table)}) group by ${name} order by 2 desc, 1`;
      for await (const batch of (await session.stream(sql)).batches) {
        for (const [value, count] of batch as [
          string | number | bigint | boolean | null,
          number,
        ][]) {
          const hashed: Key =
            value !== null && type.startsWith('decimal') ? Decimal.from(String(value)) : value;
          const home = partitionOf(hashed, partitions);
          partitionRows[home] = (partitionRows[home] ?? 0) + count;
          rows += count;
          // Keys come in order of frequency. These first ones include the top ten and every heavy
          // key.
          if (keys++ < partitions * 2 + 10)
            counted.push({ key: value === null ? null : String(value), rows: count, home });
        }
      }
    }, signal),
  );

  const heavy = counted.filter((each) => each.rows > rows / partitions / 2);
  const ratioWith = (buckets: number) => {
    const salted = [...partitionRows];
    for (const { rows: count, home } of heavy) {
      salted[home] = (salted[home] ?? 0) - count;
      for (let salt = 0, to = home; salt < buckets; salt++, to = (to + 1) % partitions)
        salted[to] = (salted[to] ?? 0) + count / buckets;
    }
    return skewRatio(salted);
  };
  const enough = Math.max(EVEN_ENOUGH, ratioWith(partitions) * 1.05);
  let saltBuckets = 1;
  while (saltBuckets < partitions && ratioWith(saltBuckets) > enough)
    saltBuckets = Math.min(partitions, saltBuckets * 2);
  return {
    rows,
    keys,
    heavyKeys: heavy.length,
    partitionRows,
    skewRatio: skewRatio(partitionRows),
    topKeys: counted.slice(0, 10).map((each) => ({
      key: each.key,
      rows: each.rows,
      share: each.rows / rows,
      heavy: heavy.includes(each),
    })),
    saltBuckets,
    saltedSkewRatio: ratioWith(saltBuckets),
  };
}
