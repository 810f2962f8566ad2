/** Our engine against Spark on the same two cores, and what `--spark` adds to a build. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { adsProject } from './ads-project.js';
import { benchmark, printRatio, race } from './harness.js';
import { mw } from './processes.js';

const [rows = 20_000_000, days = 90, repeats = 1] = process.argv.slice(2).map(Number);
const SPARK = ['--spark', 'sc://127.0.0.1:15002'];

const cluster = (verb: string) =>
  execFileSync(fileURLToPath(new URL('../../spark/cluster.sh', import.meta.url)), [verb], {
    stdio: 'inherit',
  });

await benchmark(async (dir) => {
  try {
    cluster('local');
    const size = ['--rows', `${rows}`, '--repeats', `${repeats}`];
    console.log(
      mw('skew', '--modes', 'skewed', ...size, '--output', join(dir, 'skew'), ...SPARK).stdout,
    );

    // A new server gives back the memory that the shuffle took.
    cluster('local');
    const { clean, cleanWith } = adsProject(join(dir, 'ads'), days, 80_000);
    const contenders = [{ ...cleanWith(...SPARK), name: 'with --spark' }, clean] as const;
    printRatio(
      ...(await race('80,000 impressions a day', contenders, { rounds: repeats, warmUp: false })),
    );
  } finally {
    cluster('stop');
  }
});
