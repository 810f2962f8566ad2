import { availableParallelism, totalmem } from 'node:os';

/**
 * What one task's DuckDB may use: its threads' share of half the memory. Left alone, each would
 * count on most of it. In a container, the memory is the container's limit and not the machine's.
 */
export function taskMemory(threads = 1): string {
  // With no limit, Node gives 0, nothing, or a number near 2 ** 64.
  const bytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const share = Math.min(1, threads / availableParallelism());
  return `${Math.max(256, Math.floor((bytes / 2 / 2 ** 20) * share))}MiB`;
}
