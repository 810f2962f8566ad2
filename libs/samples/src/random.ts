/**
 * Seeded random numbers. The generator uses only integer arithmetic, so every machine gives the
 * same.
 */
export interface Random {
  /** From 0 up to, but not including, 1. */
  readonly next: () => number;
  /** From `min` to `max`, both included. */
  readonly int: (min: number, max: number) => number;
  readonly between: (min: number, max: number) => number;
  readonly chance: (probability: number) => boolean;
  readonly pick: <T>(items: readonly T[]) => T;
  /** Normally distributed, with mean 0 and deviation 1. */
  readonly normal: () => number;
}

function mix(value: number): number {
  let x = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return x ^ (x >>> 16);
}

/** An independent stream for each list of whole numbers, such as a seed and a day. */
export function randomFrom(...seeds: number[]): Random {
  // Two counters with different steps: with one, every stream would be a shift of the same cycle.
  let a =
    seeds.reduce((state, seed) => mix(state ^ mix(seed | 0)) + Math.floor(seed / 2 ** 32), 1) | 0;
  let b = mix(a + 1);
  const next = () => {
    a = (a + 0x9e3779b9) | 0;
    b = (b + 0x7f4a7c15) | 0;
    return (mix(mix(a) ^ b) >>> 0) / 2 ** 32;
  };
  const int = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  return {
    next,
    int,
    between: (min, max) => min + next() * (max - min),
    chance: (probability) => next() < probability,
    pick: (items) => at(items, int(0, items.length - 1)),
    normal: () => Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next()),
  };
}

/** Draws items in proportion to their weights. */
export function weighted<T>(entries: readonly (readonly [T, number])[]): (random: Random) => T {
  let total = 0;
  const limits = entries.map(([, weight]) => (total += weight));
  return (random) => {
    const draw = random.next() * total;
    return at(
      entries,
      limits.findIndex((limit) => draw < limit),
    )[0];
  };
}

/** The item at an index. It throws if there is none. */
export function at<T>(items: readonly T[], index: number): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`no item ${index} of ${items.length}`);
  return item;
}
