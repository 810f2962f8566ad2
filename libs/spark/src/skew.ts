/** The skew benchmark's workloads as Spark's own SQL. */
import type { Row } from '@mw/partitioned-store';
import { sparkLiteral, type SparkSession } from './client/session.js';

/** What `@mw/skew-bench` gives an engine for one run. */
export interface SkewTrial {
  readonly workload: 'simple' | 'stress' | 'join';
  readonly cure: 'none' | 'salt' | 'adaptive';
  readonly data: {
    readonly events: readonly string[];
    readonly campaigns: string;
    readonly hotKey: string;
  };
  readonly partitions: number;
  readonly saltBuckets: number;
  readonly signal: AbortSignal | undefined;
}

const countEvents = (type: string) => `count_if(event_type = '${type}')`;

/** An engine for `runSkew`. Spark's adaptive execution is on in the adaptive modes, and off in the others. */
export async function skewEngine(session: SparkSession) {
  const { length: workers } = await session.rows(
    'select distinct spark_partition_id() from range(100000)',
  );
  const prepare = async (trial: SkewTrial) => {
    const { cure, data, partitions, signal } = trial;
    await session.configure({
      'spark.sql.adaptive.enabled': String(cure === 'adaptive'),
      'spark.sql.shuffle.partitions': String(partitions),
      // The benchmark measures the sort and the join's shuffle, so Spark must not optimise them
      // away.
      'spark.sql.optimizer.excludedRules': 'org.apache.spark.sql.catalyst.optimizer.EliminateSorts',
      'spark.sql.autoBroadcastJoinThreshold': '-1',
      'spark.sql.requireAllClusterKeysForCoPartition': 'false',
      // By default Spark splits only partitions over 256 MB, and only if that adds no shuffle.
      'spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes': '1KB',
      'spark.sql.adaptive.forceOptimizeSkewedJoin': 'true',
      'spark.sql.adaptive.advisoryPartitionSizeInBytes': '4MB',
    });
    await session.parquetView('events', data.events, signal);
    await session.parquetView('campaigns', [data.campaigns], signal);
    return shuffledRows(trial, cure === 'salt' ? await routes(session, partitions) : []);
  };
  return {
    name: 'spark',
    workers,
    cures: ['salt', 'adaptive'] as const,
    remote: true,
    run: async (trial: SkewTrial): Promise<{ rows: Row[] }> => ({
      rows: await session.rows(resultOf(trial, await prepare(trial)), trial.signal),
    }),
    countPartitions: async (trial: SkewTrial): Promise<number[]> => {
      const sql = `select spark_partition_id() as id, count(*) as n from (${await prepare(trial)}) group by 1 order by 1`;
      const found = (await session.rows<{ n: bigint }>(sql, trial.signal)).map(({ n }) =>
        Number(n),
      );
      return [...found, ...new Array<number>(Math.max(0, trial.partitions - found.length)).fill(0)];
    },
  };
}

/**
 * For each partition, finds a number that Spark hashes to it. Distributing by it chooses the
 * partition.
 */
async function routes(session: SparkSession, partitions: number): Promise<bigint[]> {
  const sql = `select pmod(hash(id), ${partitions}) as part, min(id) as route from range(${partitions * 64}) group by 1 order by 1`;
  return (await session.rows<{ route: bigint }>(sql)).map(({ route }) => route);
}

/** The rows as the first shuffle leaves them. */
function shuffledRows(
  { workload, cure, data, partitions, saltBuckets }: SkewTrial,
  numbers: readonly bigint[],
): string {
  const events = 'select * from events where is_valid';
  if (workload === 'simple') return events;
  const salts = `if(campaign_id = ${sparkLiteral(data.hotKey)}, ${saltBuckets}, 1)`;
  const routed = (rows: string) =>
    `select /*+ repartition(${partitions}, route) */ * from (
      select *, array(${numbers.map((n) => `${n}L`).join()})[pmod(bigint(hash(campaign_id)) + salt, ${partitions})] as route from (${rows}))`;
  const salted = routed(`select *, pmod(hash(event_id), ${salts}) as salt from (${events})`);
  if (workload === 'stress')
    return `select * from (${cure === 'salt' ? salted : `${events} distribute by campaign_id`}) sort by campaign_id, event_time`;
  if (cure !== 'salt') return `select * from (${events}) join campaigns using (campaign_id)`;
  const replicated = routed(`select *, explode(sequence(0, ${salts} - 1)) as salt from campaigns`);
  return `select * from (${salted}) join (${replicated}) using (route, campaign_id, salt)`;
}

function resultOf({ workload, cure }: SkewTrial, rows: string): string {
  if (workload === 'simple')
    return `select dt, campaign_id, ${countEvents('impression')} as impressions from (${rows}) group by all`;
  if (workload === 'join') {
    return `select dt, campaign_id, advertiser_id, count(*) as valid_events,
      sum(if(event_type = 'click', click_cents, impression_cents)) as spend_cents from (${rows}) group by all`;
  }
  const figures = `${countEvents('impression')} as impressions, ${countEvents('click')} as clicks, count(*) as valid_events, max(event_time) as last_event_time`;
  if (cure !== 'salt')
    return `select dt, campaign_id, ${figures}, count(distinct user_id) as users from (${rows}) group by all`;
  // The first stage keeps a row for each user, so that the second merges sets of users and not counts.
  return `select dt, campaign_id, sum(impressions) as impressions, sum(clicks) as clicks, sum(valid_events) as valid_events,
      max(last_event_time) as last_event_time, count(distinct user_id) as users
    from (select route, salt, dt, campaign_id, user_id, ${figures} from (${rows}) group by all) group by all`;
}
