import { chain, defineJob, type Context, type Emit } from '@mw/mapreduce';
import { saltedPartition, saltOf, saltsOf, type Event } from './event.js';
import { COLUMNS, isCampaign, price, pricesFirst, sideOf, totals } from './pricing.js';
import type { Campaign, Side } from './pricing.js';

export default chain(
  defineJob({
    columns: [...COLUMNS, 'event_id'],
    map: (row: Event | Campaign, emit: Emit<[string, number], Side>, context: Context) => {
      if (isCampaign(row))
        for (let salt = 0; salt < saltsOf(row, context); salt++) emit([row.campaign_id, salt], row);
      else if (row.is_valid) emit([row.campaign_id, saltOf(row, context)], sideOf(row));
    },
    partitioner: saltedPartition,
    sortBy: pricesFirst,
    reduce: price,
  }),
  totals,
);
