/** Writes the dimension files: the users, ads and slots that appear in the events. */
import { join } from 'node:path';
import { writeCsv } from '../csv-file.js';
import { weighted, type Random } from '../random.js';
import { ADS, id, SLOTS, USERS, type Market } from './campaigns.js';
import type { TrafficSummary } from './traffic.js';

const REGIONS = ['Beijing', 'Shanghai', 'Guangdong', 'Zhejiang', 'Jiangsu', 'Sichuan', 'Hubei'];
const DEVICE_TYPES = ['ios', 'android', 'web'];

const shares = (weights: Record<string, number>) => weighted(Object.entries(weights));
const gender = shares({ M: 48, F: 48, U: 4 });
const app = shares({ main_app: 60, lite_app: 25, web: 15 });
const position = shares({ top: 20, middle: 60, bottom: 20 });

/** A dimension file's rows, and how many of them repeat a key with a change. */
export interface DimensionCounts {
  readonly rows: number;
  readonly repeated: number;
}

interface Setting {
  readonly output: string;
  readonly days: number;
  readonly dirt: boolean;
  readonly dayAt: (offset: number) => string;
}

export function writeDimensions(
  { output, days, dirt, dayAt }: Setting,
  market: Market,
  seen: TrafficSummary,
  random: Random,
) {
  const write = (
    table: string,
    header: string,
    each: (row: (line: () => string) => void) => void,
  ): DimensionCounts => {
    let repeated = 0;
    const rows = writeCsv(join(output, `ods_${table}.csv`), header, (add) =>
      each((line) => {
        const first = line();
        add(first);
        if (!dirt || !random.chance(0.001)) return;
        let changed = line();
        while (changed === first) changed = line();
        add(changed);
        repeated++;
      }),
    );
    return { rows, repeated };
  };

  const earlier = Array.from({ length: 365 }, (_, n) => dayAt(-n));
  const starts = earlier.slice(0, 8);
  const ends = Array.from({ length: 8 }, (_, n) => dayAt(days - 1 + n));
  const product = () => {
    if (random.chance(0.2)) return '';
    return id('prod', random.chance(0.6) ? random.int(1, 250) : random.int(251, 5000), 6);
  };

  return {
    user_profile: write(
      'user_profile',
      'user_id,gender,age,region,device_type,register_dt',
      (row) => {
        for (let user = 1; user <= USERS; user++) {
          const counts = seen.devices.subarray(user * 3, user * 3 + 3);
          const most = Math.max(...counts);
          if (most === 0) continue;
          const fixed = `${DEVICE_TYPES[counts.indexOf(most)] ?? ''},${random.pick(earlier)}`;
          row(() =>
            [
              id('u', user, 6),
              gender(random),
              random.int(16, 60),
              random.pick(REGIONS),
              fixed,
            ].join(),
          );
        }
      },
    ),
    ad_meta: write(
      'ad_meta',
      'ad_id,campaign_id,advertiser_id,ad_type,landing_type,product_id,start_dt,end_dt',
      (row) => {
        for (const { index, id: campaign, advertiser } of market.campaigns) {
          for (let ad = 1; ad <= ADS; ad++) {
            if (!seen.pairs[index * ADS + ad - 1]) continue;
            row(() => {
              const kinds = [
                random.chance(0.6) ? 'video' : 'banner',
                random.chance(0.7) ? 'app' : 'web',
              ];
              return [
                id('ad', ad, 6),
                campaign,
                advertiser,
                ...kinds,
                product(),
                random.pick(starts),
                random.pick(ends),
              ].join();
            });
          }
        }
      },
    ),
    ad_slot: write('ad_slot', 'ad_slot_id,slot_type,app,position,price_factor', (row) => {
      for (let slot = 1; slot <= SLOTS; slot++) {
        row(() => {
          const type = random.pick(['feed', 'search', 'live', 'detail']);
          return [
            id('slot', slot, 3),
            type,
            app(random),
            position(random),
            random.between(0.8, 1.2).toFixed(2),
          ].join();
        });
      }
    }),
  };
}
