import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { writeCsv } from '../csv-file.js';
import { calendarFrom, checkRange } from '../options.js';
import { randomFrom, type Random } from '../random.js';
import { writeDimensions, type DimensionCounts } from './dimensions.js';
import { factLog, zeroCounts, type FactCounts } from './dirty-data.js';
import { ADS, campaignsOn, createMarket, USERS, type Campaign } from './campaigns.js';
import { simulateDay, type Volume } from './traffic.js';

/** What to generate. Equal options give equal bytes. */
export interface AdsOptions {
  /** The folder to write into. */
  readonly output: string;
  /** The first day. The default is 2026-03-01. */
  readonly start?: string;
  /** The default is 7. */
  readonly days?: number;
  /** Each day. The default is 80,000. */
  readonly impressions?: number;
  readonly seed?: number;
  /** Add repeats, broken timestamps and the like. The default is true. */
  readonly dirt?: boolean;
}

/** What was generated, with exact counts. It is also written as `manifest.json`. */
export interface AdsManifest {
  readonly options: Required<Omit<AdsOptions, 'output'>>;
  /** Totals before faults were added. They include invalid events. */
  readonly traffic: Readonly<Volume> & { readonly hotImpressions: number };
  readonly facts: Readonly<Record<'events' | 'conversions' | 'costs', Readonly<FactCounts>>>;
  readonly dimensions: Readonly<Record<'user_profile' | 'ad_meta' | 'ad_slot', DimensionCounts>>;
  /** For each day, the campaign that has a cost and no events. */
  readonly idleCampaigns: Readonly<Record<string, string>>;
  /** The advertiser that has no events after the first day. */
  readonly stoppedAdvertiser: string | null;
}

const EVENT_HEADER =
  'event_id,event_time,dt,user_id,ad_id,campaign_id,creative_id,site_id,event_type,device,' +
  'session_id,ad_slot_id,page_id,is_valid,ip,user_agent';
const CONVERSION_HEADER = 'conv_id,conv_time,dt,user_id,ad_id,campaign_id,order_id,gmv_amount';

/** Writes the six ODS inputs of the `ads` template. */
export async function generateAds({ output, ...given }: AdsOptions): Promise<AdsManifest> {
  const { start = '2026-03-01', days = 7, impressions = 80_000, seed = 42, dirt = true } = given;
  const options = { start, days, impressions, seed, dirt };
  const dayAt = calendarFrom(start);
  checkRange('days', days, 1, 10_000);
  checkRange('impressions', impressions, 1, 9_999_999);
  checkRange('seed', seed, 0, Number.MAX_SAFE_INTEGER);
  await mkdir(output, { recursive: true });

  const market = createMarket(randomFrom(seed));
  const seen = {
    devices: new Uint32Array((USERS + 1) * 3),
    pairs: new Uint8Array(market.campaigns.length * ADS),
  };
  const events = factLog(dirt);
  const conversions = factLog(dirt);
  const costs = zeroCounts();
  const traffic = { impressions: 0, clicks: 0, conversions: 0, hotImpressions: 0 };
  const idleCampaigns: Record<string, string> = {};

  for (let day = 0; day < days; day++) {
    const dt = dayAt(day);
    const isLast = day === days - 1;
    const random = randomFrom(seed, day);
    const file = (table: string) => join(output, `ods_${table}_${dt}.csv`);
    const { idle, draw } = campaignsOn(market, day, dirt, random);
    let volumes = new Map<Campaign, Volume>();
    writeCsv(file('ad_event_log'), EVENT_HEADER, (addEvent) => {
      writeCsv(file('conversion_log'), CONVERSION_HEADER, (addConversion) => {
        const onEvent = events.openDay(dt, isLast, random, addEvent);
        const onConversion = conversions.openDay(dt, isLast, random, addConversion);
        volumes = simulateDay({
          dt,
          impressions,
          dirt,
          random,
          drawCampaign: draw,
          seen,
          onEvent,
          onConversion,
        });
      });
    });

    const { bills, restated } = billsFor(volumes, idle, random);
    costs.rows += writeCsv(file('ad_cost'), 'dt,campaign_id,cost', (add) => {
      for (const [campaign, cost] of [...bills, ...restated])
        add(`${dt},${campaign},${cost.toFixed(4)}`);
    });
    costs.kept += bills.length;
    costs.duplicate += restated.length;
    if (idle) idleCampaigns[dt] = idle.id;
    for (const [{ index }, volume] of volumes) {
      for (const key of ['impressions', 'clicks', 'conversions'] as const)
        traffic[key] += volume[key];
      if (index === 0) traffic.hotImpressions += volume.impressions;
    }
    await yieldToEventLoop();
  }

  const manifest = {
    options,
    traffic,
    facts: { events: events.counts, conversions: conversions.counts, costs },
    dimensions: writeDimensions({ output, days, dirt, dayAt }, market, seen, randomFrom(seed, -1)),
    idleCampaigns,
    stoppedAdvertiser: dirt ? market.stoppedAdvertiser : null,
  };
  await writeFile(join(output, 'manifest.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  return manifest;
}

/**
 * @param idle The campaign with a cost and no events. If set, one cost is also written twice, with
 * different amounts.
 */
function billsFor(
  volumes: ReadonlyMap<Campaign, Volume>,
  idle: Campaign | undefined,
  random: Random,
) {
  const bills = [...volumes]
    .sort(([a], [b]) => a.index - b.index)
    .map(([{ id, pricePerThousand, pricePerClick }, { impressions, clicks }]): [string, number] => [
      id,
      ((impressions * pricePerThousand) / 1000 + clicks * pricePerClick) *
        random.between(0.98, 1.02),
    ]);
  if (!idle) return { bills, restated: [] };
  const [campaign, cost] = random.pick(bills);
  const restated: typeof bills = [[campaign, cost * 1.01 + 0.01]];
  return { bills: [...bills, [idle.id, random.between(1, 10)]] satisfies typeof bills, restated };
}
