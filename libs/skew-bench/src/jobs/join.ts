import { chain, defineJob, type Emit } from '@mw/mapreduce';
import type { Event } from './event.js';
import { COLUMNS, isCampaign, isPrices, price, pricesFirst, sideOf, totals } from './pricing.js';
import type { Campaign, Side } from './pricing.js';

export default chain(
  defineJob({
    columns: COLUMNS,
    map: (row: Event | Campaign, emit: Emit<string, Side>) => {
      if (isCampaign(row)) emit(row.campaign_id, row);
      else if (row.is_valid) emit(row.campaign_id, sideOf(row));
    },
    sortBy: pricesFirst,
    reduce: price,
    split: { shared: isPrices },
  }),
  totals,
);
