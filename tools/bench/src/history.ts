/** How small builds slow down as the history grows tenfold. */
import { join } from 'node:path';
import { adsProject } from './ads-project.js';
import { benchmark, printRatio, race } from './harness.js';

await benchmark(async (dir) => {
  const [long, short] = [
    adsProject(join(dir, 'long'), 900, 20),
    adsProject(join(dir, 'short'), 90, 20),
  ];
  await race('20 impressions a day', [long.clean, short.clean], { rounds: 1, warmUp: false });
  printRatio(...(await race('One late file', [long.late, short.late])));
  printRatio(...(await race('Nothing to do', [long.idle, short.idle])));
});
