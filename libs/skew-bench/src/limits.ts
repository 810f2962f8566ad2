import { MwError } from '@mw/partitioned-store';

/** DuckDB and the shuffle run in one process. These limits keep it under 2 GB. */
export const ENGINE_OPTIONS = { memory: '700MB' };
export const SHUFFLE_MEMORY = '400MB';

export function checkRange(
  numbers: Readonly<Record<string, number>>,
  least: number,
  most: number,
): void {
  for (const [name, value] of Object.entries(numbers)) {
    if (Number.isInteger(value) && value >= least && value <= most) continue;
    const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
    throw new MwError('BAD_OPTION', `${words} must be a whole number from ${least} to ${most}`);
  }
}
