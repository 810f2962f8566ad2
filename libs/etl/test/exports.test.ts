import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { realData } from '#testing/files';
import { inferSource } from '../src/index.js';
import { sourceWith } from './support.js';

/** Infers a source from a folder of exports and loads it. Files named `day2` arrive after that. */
async function added(name: string, options = {}) {
  const dir = join(realData, 'exports', name);
  const files = (later: boolean) =>
    Object.fromEntries(
      readdirSync(dir)
        .filter((file) => file.startsWith('day2') === later)
        .map((file) => [file, readFileSync(join(dir, file))]),
    );
  const source = sourceWith({}, files(false));
  const inferred = await inferSource({ files: 'data' }, { root: source.root, ...options });
  await source.load(inferred.source);
  source.put(files(true));
  await source.load(inferred.source);
  return source;
}

describe.skipIf(!realData)('an export, inferred and loaded', () => {
  test.each([
    [
      'google-ads-totals',
      'count(*), sum(cost), sum(impr), (select count(*) from rejects)',
      ['3', '15.00', '2000', '3'],
    ],
    [
      'meta-ads-first-row-total',
      'count(*), sum(amount_spent_eur), (select count(*) from rejects)',
      ['3', '30.00', '1'],
    ],
    ['twin-headers-swap', 'sum(margin_percent), sum(margin_dollar)', ['30', '500']],
    ['underscore-id-displaced', "string_agg(coalesce(id, '-'), '' order by _file, _row)", ['ab-']],
    ['no-header', 'count(*), sum(column_3)', ['3', '32.49']],
    [
      'access-log',
      'count(*), min(time), sum(sent_bytes)',
      ['4', '2026-03-01T10:00:01.000001Z', '1464'],
    ],
    [
      'cloudfront',
      'count(*), sum(sc_bytes), (select count(*) - 2 from (describe t))',
      ['4', '410', '8'],
    ],
    ['ga4-comment-preamble', 'count(*), sum(sessions)', ['3', '24']],
    ['padded-comment-preamble', 'count(*), sum(area)', ['3', '2914.70']],
    ['backslash-quotes', 'count(*), min(note)', ['3', 'a 27" screen']],
    ['currency-percent', 'max(price), min(price), sum(ctr)', ['1200.50', '-4.00', '0.1475']],
    ['two-digit-year', 'min(day), max(day)', ['2024-03-10', '2024-03-31']],
    [
      'two-digit-year-dots',
      'min(tag), sum(betrag)',
      ['2026-02-22', '0.50'],
      { formats: { tag: '%d.%m.%y' } },
    ],
    ['zstd', 'count(*)', ['2']],
    ['zip-of-gzip', 'count(*)', ['2']],
  ])('%s', async (name, figures, expected, options = {}) => {
    expect(await (await added(name, options)).query(`select ${figures} from t`)).toEqual([
      expected,
    ]);
  });

  test.each([
    ['later-leading-zeros', 'make the column text'],
    ['two-digit-year-dots', "--date-format 'tag=%d.%m.%y'"],
  ])('%s stops', (name, message) => expect(added(name)).rejects.toThrow(message));
});
