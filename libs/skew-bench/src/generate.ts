/** Ad events whose campaigns are spread evenly, or not. A row depends only on its number and the seed. */
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import { withEngine } from '@mw/partitioned-store/duckdb';
import { literal, literals } from '@mw/partitioned-store/duckdb/internal';
import { checkRange, ENGINE_OPTIONS } from './limits.js';

/** How events fall on campaigns: evenly, mostly on one, or by rank with Zipf's law. */
export type Distribution = 'uniform' | 'hot' | 'zipf';

/** What to generate. */
export interface DataOptions {
  /** The default is 3,000,000. */
  readonly rows?: number;
  /** The default is `hot`. */
  readonly distribution?: Distribution;
  /** The default is 200. */
  readonly campaigns?: number;
  /** For `hot`: the first campaign's share. The default is 0.8. */
  readonly hotShare?: number;
  /** For `zipf`. The default is 1.5. */
  readonly exponent?: number;
  /** The default is 42 for uniform data, and 43 for skewed. */
  readonly seed?: number;
  /** The default is 250,000. */
  readonly rowsPerFile?: number;
}

/** Generated files, and what they were made with. */
export interface Dataset {
  readonly options: Required<DataOptions>;
  /** The busiest campaign, and its expected share of the events. */
  readonly hotKey: string;
  readonly hotRatio: number;
  readonly events: readonly string[];
  /** A row for each campaign, with its advertiser and prices. */
  readonly campaigns: string;
}

const METADATA = '_metadata.json';
const GENERATED_NAME = /^(_metadata\.json|campaigns\.parquet|ad_event_log|tmp_.*)$/;

/** Writes a data set into `dir`, unless it is there already. A file at a time is in memory. */
export async function generateEvents(
  dir: string,
  given: DataOptions = {},
  signal?: AbortSignal,
): Promise<Dataset> {
  const {
    rows = 3_000_000,
    distribution = 'hot',
    campaigns = 200,
    hotShare = 0.8,
    exponent = 1.5,
  } = given;
  const { seed = distribution === 'uniform' ? 42 : 43, rowsPerFile = 250_000 } = given;
  const options = { rows, distribution, campaigns, hotShare, exponent, seed, rowsPerFile };
  checkRange({ rows, rowsPerFile }, 1, 1e10);
  checkRange({ campaigns }, 2, 100_000);
  checkRange({ seed }, 0, 2 ** 32);
  if (!(hotShare > 0 && hotShare <= 1 && exponent > 0))
    throw new MwError(
      'BAD_OPTION',
      'the hot share must be above 0 and at most 1, and the exponent above 0',
    );

  const shares = sharesOf(options);
  const names = shares.map((_, n) =>
    n === 0 && distribution !== 'uniform'
      ? 'cmp_hot_0001'
      : `cmp_${String(n + 1).padStart(6, '0')}`,
  );
  const folder = resolve(dir, 'ad_event_log');
  const dataset = {
    options,
    hotKey: names[0] ?? '',
    hotRatio: shares[0] ?? 0,
    events: Array.from({ length: Math.ceil(rows / rowsPerFile) }, (_, n) =>
      join(folder, `part-${String(n).padStart(5, '0')}.parquet`),
    ),
    campaigns: resolve(dir, 'campaigns.parquet'),
  };
  const metadata = `${JSON.stringify(options, null, 2)}\n`;
  const found = await readFile(join(dir, METADATA), 'utf8').catch(() => undefined);
  if (
    found === metadata &&
    [...dataset.events, dataset.campaigns].every((file) => existsSync(file))
  )
    return dataset;

  await mkdir(dir, { recursive: true });
  const present = await readdir(dir);
  if (found === undefined ? present.length > 0 : present.some((name) => !GENERATED_NAME.test(name)))
    throw new MwError(
      'BAD_OUTPUT',
      'this folder holds files that are not part of a generated data set',
      {
        file: dir,
      },
    );
  // Empty metadata marks the folder as ours and as incomplete.
  await writeFile(join(dir, METADATA), '{}\n');
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);
  await withEngine(ENGINE_OPTIONS, (engine) =>
    engine.session(async (session) => {
      await session.run(`copy (${campaignsSql(names)}) to ${literal(dataset.campaigns)}`);
      for (const [n, file] of dataset.events.entries()) {
        const range = `range(${n * rowsPerFile}, ${Math.min(rows, (n + 1) * rowsPerFile)})`;
        await session.run(`copy (${eventsSql(range, options, names, shares)}) to ${literal(file)}`);
      }
    }, signal),
  );
  await writeFile(join(dir, METADATA), metadata);
  return dataset;
}

function sharesOf({
  distribution,
  campaigns,
  hotShare,
  exponent,
}: Required<DataOptions>): number[] {
  const weights = Array.from({ length: campaigns }, (_, n) => {
    if (distribution === 'hot') return n === 0 ? hotShare : (1 - hotShare) / (campaigns - 1);
    return distribution === 'zipf' ? (n + 1) ** -exponent : 1;
  });
  const total = weights.reduce((a, b) => a + b);
  return weights.map((weight) => weight / total);
}

/** Walker's alias method: draw a slot evenly, then keep it with its own chance or take its alias. */
function aliasTable(shares: readonly number[]) {
  const slots = shares.map((share, n) => ({ n, chance: share * shares.length, alias: n }));
  const light = slots.filter(({ chance }) => chance < 1);
  const heavy = slots.filter(({ chance }) => chance >= 1);
  for (
    let slot = light.pop(), donor = heavy.at(-1);
    slot && donor;
    slot = light.pop(), donor = heavy.at(-1)
  ) {
    slot.alias = donor.n;
    donor.chance -= 1 - slot.chance;
    if (donor.chance < 1) light.push(...heavy.splice(-1));
  }
  return slots;
}

const campaignsSql = (names: readonly string[]) => `
  select ${literals(names)}[range + 1] as campaign_id, printf('adv_%04d', range % 20 + 1) as advertiser_id,
    (1 + range % 5)::integer as impression_cents, (20 + range * 7 % 60)::integer as click_cents
  from range(${names.length})`;

function eventsSql(
  range: string,
  { rows, seed }: Required<DataOptions>,
  names: readonly string[],
  shares: readonly number[],
) {
  let draws = 0;
  const below = (limit: number) => `(hash(stream + ${draws++}) % ${limit})::bigint`;
  const slots = aliasTable(shares);
  const kept = `${below(1e9)} < [${slots.map(({ chance }) => Math.round(chance * 1e9)).join()}][slot + 1]`;
  return `
    with numbered as (select range as n, (hash(xor(hash(range), hash(${seed}))) >> 1) as stream from ${range}),
    slotted as (select *, ${below(slots.length)} as slot, ${below(Math.max(200_000, Math.floor(rows / 6)))} + 1 as person from numbered),
    drawn as (select *, if(${kept}, slot, [${slots.map(({ alias }) => alias).join()}][slot + 1]) as campaign from slotted)
    select printf('evt_%011d', n + 1) as event_id,
      timestamptz '2026-03-07 00:00:00+00' + to_seconds(${below(86_400)}) as event_time,
      date '2026-03-07' as dt,
      printf('u_%08d', person) as user_id,
      printf('ad_%07d', campaign * 10 + ${below(10)} + 1) as ad_id,
      ${literals(names)}[campaign + 1] as campaign_id,
      printf('cr_%07d', campaign * 20 + ${below(20)} + 1) as creative_id,
      printf('site_%03d', ${below(10)} + 1) as site_id,
      if(${below(100)} < 3, 'click', 'impression') as event_type,
      ['ios', 'android', 'desktop'][person % 3 + 1] as device,
      printf('s_%08d_%d', person, ${below(4)}) as session_id,
      printf('slot_%03d', ${below(20)} + 1) as ad_slot_id,
      printf('page_%03d', ${below(100)} + 1) as page_id,
      ${below(100)} < 98 as is_valid,
      printf('10.%d.%d.%d', person // 65536 % 256, person // 256 % 256, person % 256) as ip,
      ['Mozilla/5.0 (iPhone)', 'Mozilla/5.0 (Linux; Android)', 'Mozilla/5.0 (Windows NT)'][person % 3 + 1] as user_agent
    from drawn`;
}
