import { chain, defineJob, type Context, type Emit } from '@mw/mapreduce';
import { byTime, COLUMNS, daily, visitOf, type Daily, type Visit } from './daily.js';
import { saltedPartition, saltOf, type Event } from './event.js';

type Salted = [campaign: string, salt: number, dt: string];

export default chain(
  defineJob({
    columns: [...COLUMNS, 'event_id'],
    map: (event: Event, emit: Emit<Salted, Visit>, context: Context) => {
      if (event.is_valid)
        emit([event.campaign_id, saltOf(event, context), event.dt], visitOf(event));
    },
    partitioner: saltedPartition,
    sortBy: byTime,
    aggregate: { ...daily, finish: daily.pack },
  }),
  defineJob({
    map: (
      { key: [campaign, , dt], value }: { key: Salted; value: Daily },
      emit: Emit<[string, string], Daily>,
    ) => emit([campaign, dt], value),
    reduce: (key, parts, emit: Emit<[string, string], object>) =>
      emit(key, daily.finish(Array.from(parts, daily.unpack).reduce(daily.merge))),
  }),
);
