import { availableParallelism } from 'node:os';
import { withEngine } from '@mw/partitioned-store/duckdb';
import { fileList } from '@mw/partitioned-store/duckdb/internal';
import type { SkewEngine, Workload } from './engine.js';
import { ENGINE_OPTIONS } from '../limits.js';

const IMPRESSIONS = `count(*) filter (event_type = 'impression') as impressions`;

const QUERIES: Record<Workload, string> = {
  simple: `select dt, campaign_id, ${IMPRESSIONS} from events group by all`,
  stress: `select dt, campaign_id, ${IMPRESSIONS}, count(*) filter (event_type = 'click') as clicks,
      count(*) as valid_events, max(event_time) as last_event_time, count(distinct user_id) as users
    from events group by all`,
  join: `select dt, campaign_id, advertiser_id, count(*) as valid_events,
      sum(if(event_type = 'click', click_cents, impression_cents))::bigint as spend_cents
    from events join campaigns using (campaign_id) group by all`,
};

/**
 * DuckDB gives the expected rows. Its threads share one hash table and shuffle nothing, so its time
 * is only a reference.
 */
export const duckdbEngine = (threads = availableParallelism()): SkewEngine => ({
  name: 'duckdb',
  workers: threads,
  cures: [],
  run: ({ workload, data, signal }) =>
    withEngine({ ...ENGINE_OPTIONS, threads }, (engine) =>
      engine.session(async (session) => {
        const read = (files: readonly string[]) =>
          `from read_parquet(${fileList(files)}, hive_partitioning = false)`;
        const inputs = `with events as (${read(data.events)} where is_valid), campaigns as (${read([data.campaigns])})`;
        return { rows: await session.rows(`${inputs} ${QUERIES[workload]}`) };
      }, signal),
    ),
});
