import { durationText } from '@mw/partitioned-store/text';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** On a terminal, keeps one line of progress below the output. Elsewhere it does nothing. */
export function statusLine(text: () => string): { clear: () => void; stop: () => void } {
  const live = process.stderr.isTTY && process.env.TERM !== 'dumb';
  const since = performance.now();
  let frame = 0;
  const draw = () => {
    const status = `${SPINNER.charAt(frame++ % SPINNER.length)} ${durationText(performance.now() - since)}  ${text()}`;
    process.stderr.write(`\r\x1b[K${status.slice(0, (process.stderr.columns || 80) - 1)}`);
  };
  const timer = live ? setInterval(draw, 100).unref() : undefined;
  const clear = () => {
    if (live) process.stderr.write('\r\x1b[K');
  };
  const stop = () => {
    clearInterval(timer);
    clear();
  };
  return { clear, stop };
}
