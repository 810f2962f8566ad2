import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { field, foreignTable, metaData, protocol, writeParquet } from '#testing/foreign-delta';
import * as store from '../src/index.js';
import { logFile, numbers } from './support.js';

const FILE = `{"path": "varchar", "size": "bigint", "partitionValues": "map(varchar, varchar)",
  "deletionVector": {"storageType": "varchar", "pathOrInlineDv": "varchar", "offset": "integer",
    "sizeInBytes": "integer", "cardinality": "bigint"}}`;
const ACTIONS = `{"add": ${FILE}, "remove": ${FILE}, "sidecar": {"path": "varchar"},
  "checkpointMetadata": {"version": "bigint"},
  "protocol": {"minReaderVersion": "integer", "minWriterVersion": "integer",
    "readerFeatures": ["varchar"], "writerFeatures": ["varchar"]},
  "metaData": {"id": "varchar", "format": {"provider": "varchar"}, "schemaString": "varchar",
    "partitionColumns": ["varchar"], "configuration": "map(varchar, varchar)"}}`;

async function writeActions(path: string, actions: object[]) {
  const lines = actions.map((action) => JSON.stringify(action));
  if (path.endsWith('.json')) return writeFileSync(path, lines.join('\n'));
  const texts = lines.map((line) => `('${line}')`).join(', ');
  await writeParquet(
    path,
    `select unnest(from_json(line, '${ACTIONS}')) from (values ${texts}) v(line)`,
  );
}

/** Version 1 has 1 and 3, and a checkpoint. Version 2 adds 4. Earlier entries are cleaned up. */
async function checkpointed(ending: string, withSidecars: boolean) {
  const { dir, file, commit, vector } = foreignTable();
  const head = [protocol('v2Checkpoint', 'deletionVectors'), metaData([field('n', 'integer')])];
  const whole = await file('select unnest([1, 2]) as n');
  const parts = [
    [{ add: { ...whole, deletionVector: vector([1]) } }, { remove: whole }],
    [{ add: await file('select 3 as n') }],
  ];
  commit(...head, { add: whole });
  commit(...parts.flat());
  commit({ add: await file('select 4 as n') });

  const sidecars = join(dir, '_delta_log', '_sidecars');
  mkdirSync(sidecars);
  await writeActions(join(sidecars, 'a b.parquet'), parts[0]);
  await writeActions(join(sidecars, 'c.parquet'), parts[1]);
  const paths = ['a%20b.parquet', 's3://once/_delta_log/_sidecars/c.parquet'];
  const files = withSidecars ? paths.map((path) => ({ sidecar: { path } })) : parts.flat();
  const actions = [{ checkpointMetadata: { version: 1 } }, ...head, ...files];
  await writeActions(logFile(dir, 1, `checkpoint.${ending}`), actions);
  for (const version of [0, 1]) rmSync(logFile(dir, version));
  return { dir, sidecars };
}

describe.each([
  ['JSON', `${randomUUID()}.json`],
  ['Parquet', `${randomUUID()}.parquet`],
  ['Parquet with a classic name', 'parquet'],
])('a V2 checkpoint in %s', (_, ending) => {
  test.each([true, false])('stands for the entries before it (sidecars: %s)', async (sidecars) => {
    const { dir } = await checkpointed(ending, sidecars);
    expect(await numbers(await store.openTable(dir))).toEqual([1, 3, 4]);
    expect(await numbers(await store.openTable(dir, { version: 1 }))).toEqual([1, 3]);
    await expect(store.openTable(dir, { version: 0 })).rejects.toMatchObject({
      code: 'NO_VERSION',
    });
  });

  test('fails by naming a sidecar that is missing', async () => {
    const { dir, sidecars } = await checkpointed(ending, true);
    rmSync(join(sidecars, 'c.parquet'));
    await expect(store.openTable(dir)).rejects.toThrow('c.parquet: this file is missing');
  });
});

test.each(['0', 'f'])(
  'of two checkpoints of one version, the whole one is read (%s)',
  async (digit) => {
    const { dir } = await checkpointed(`${randomUUID()}.json`, true);
    writeFileSync(
      logFile(dir, 1, `checkpoint.${randomUUID().replace(/\w/g, digit)}.json`),
      '{"cut',
    );
    expect(await numbers(await store.openTable(dir))).toEqual([1, 3, 4]);
  },
);
