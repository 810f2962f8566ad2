/** A pull request on the ads warehouse: its branch build and diff, and the build after the merge. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { adsProject } from './ads-project.js';
import { benchmark, printRatio, race, type Contender } from './harness.js';
import { mw } from './processes.js';

interface Built {
  readonly tables: readonly { name: string; computed: readonly string[]; takenFrom?: string }[];
}

interface Diff {
  readonly tables: readonly { name: string; changed: number }[];
}

const [days = 90, rounds = 2, impressions = 80_000] = process.argv.slice(2).map(Number);
const MODEL = 'ads.campaign_ranking_daily';

await benchmark(async (dir) => {
  const { clean } = adsProject(dir, days, impressions);
  const file = join(dir, `models/${MODEL.replace('.', '/')}.sql`);
  const original = readFileSync(file, 'utf8');
  const edited = original.replace('order by roi desc', 'order by ctr desc');
  const onBranch = ['-p', dir, '--branch', 'rank-by-ctr'];

  const fromScratch: Contender = {
    ...clean,
    prepare: () => {
      writeFileSync(file, original);
      return clean.prepare?.();
    },
  };
  const review: Contender = {
    name: 'branch build and diff',
    prepare: () => writeFileSync(file, edited),
    run: () => {
      const built = mw('build', ...onBranch);
      const diffed = mw('diff', ...onBranch, '--format', 'json');
      const { tables } = JSON.parse(diffed.stdout) as Diff;
      if (!tables.find(({ name }) => name === MODEL)?.changed) throw new Error(diffed.stdout);
      return { peakMb: Math.max(built.peakMb ?? 0, diffed.peakMb ?? 0) };
    },
  };
  const merge: Contender = {
    name: 'build after the merge, with no SQL',
    run: () => {
      const finished = mw('build', '-p', dir, '--json');
      const { tables } = JSON.parse(finished.stdout) as Built;
      const isTaken = tables.some(({ name, takenFrom }) => name === MODEL && takenFrom);
      if (!isTaken || tables.some(({ computed }) => computed.length > 0))
        throw new Error(finished.stdout);
      return finished;
    },
  };

  const title = `An edit to ${MODEL}, ${impressions.toLocaleString('en-US')} impressions a day`;
  const [whole, reviewed, merged] = await race(title, [fromScratch, review, merge], {
    rounds,
    warmUp: false,
  });
  printRatio(reviewed, whole, 0.05);
  printRatio(merged, whole);
});
