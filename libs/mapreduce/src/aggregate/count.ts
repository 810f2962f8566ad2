import { over, type Aggregator, type Open } from './aggregator.js';

/** Counts values. With `pick`, only those for which it gives neither null nor undefined. */
export function count(): Aggregator<unknown, number>;
export function count(values: Iterable<unknown>): number;
export function count<V = Open>(pick: (value: V) => unknown): Aggregator<V, number>;
export function count(source?: unknown): unknown {
  const all = (total: number) => total + 1;
  const present = (total: number, value: unknown) =>
    value === null || value === undefined ? total : total + 1;
  const counter: Aggregator<unknown, number, number> = {
    anyOrder: true,
    create: () => 0,
    add: typeof source === 'function' ? present : all,
    merge: (a, b) => a + b,
    finish: (total) => total,
  };
  return over(counter, source);
}
