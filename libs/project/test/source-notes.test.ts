import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, write } from '#testing/files';
import { openProject } from '../src/index.js';

const CONFIG = 'sources:\n  raw.t: { files: data, on_change: replace, columns: { n: integer } }\n';

/** Fourteen files, each with this many rows of its own. */
const files = (rows: number) =>
  Object.fromEntries(
    Array.from({ length: 14 }, (_, n) => [`data/f${n}.csv`, `n\n${`${n}\n`.repeat(rows)}`]),
  );

test('a build accounts for every row that leaves a source, and for a rename that it assumes', async () => {
  const root = folder({ 'mw.yaml': CONFIG, ...files(3) });
  const project = await openProject(root);
  const notes = async () => (await project.build()).tables[0].notes;
  await project.build();

  write(root, files(1));
  const told = await notes();
  expect([told.length, told[0], told.at(-1)]).toEqual([
    11,
    'data/f0.csv: 2 rows removed and 0 added',
    'and 4 more such files, with 8 rows removed',
  ]);

  renameSync(join(root, 'data/f0.csv'), join(root, 'data/other.csv'));
  expect(await notes()).toEqual([expect.stringMatching(/other\.csv is treated as data\/f0\.csv/)]);
});
