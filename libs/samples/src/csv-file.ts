import { closeSync, openSync, writeFileSync } from 'node:fs';

const LINES_PER_WRITE = 10_000;

/**
 * Writes the lines that `fill` adds, in constant memory. Returns their number, without the header.
 */
export function writeCsv(
  path: string,
  header: string,
  fill: (add: (line: string) => void) => void,
): number {
  const descriptor = openSync(path, 'w');
  let lines = [header];
  let count = 0;
  const flush = () => {
    if (lines.length > 0) writeFileSync(descriptor, `${lines.join('\n')}\n`);
    lines = [];
  };
  try {
    fill((line) => {
      count++;
      if (lines.push(line) >= LINES_PER_WRITE) flush();
    });
    flush();
  } finally {
    closeSync(descriptor);
  }
  return count;
}
