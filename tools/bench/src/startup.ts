/** How soon the command answers when it has nothing heavy to load. */
import { benchmark, printRatio, race } from './harness.js';
import { mw, node } from './processes.js';

await benchmark(async () => {
  const help = { name: 'mw --help', run: () => mw('--help') };
  const bare = { name: 'node -e 0', run: () => node(['-e', '0']) };
  printRatio(...(await race('Start-up', [help, bare], { rounds: 31 })), 3);
});
