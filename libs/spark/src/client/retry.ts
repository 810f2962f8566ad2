/** Trying again after a broken connection. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Disconnected } from './errors.js';

const FIRST_DELAY_MS = 50;
/**
 * Spark cancels a statement five minutes after its client disconnects, so retries must be frequent.
 */
const LONGEST_DELAY_MS = 10_000;

/** Exponential backoff for the retries of one call. */
export interface Backoff {
  /**
   * Waits before the next try. Rethrows `error` if it is not a broken connection, or if time is up.
   */
  readonly wait: (error: unknown) => Promise<void>;
  /** Says that the server has answered, so the next break gets the full time again. */
  readonly reset: () => void;
}

/** @param retryMs For how long after a break to go on trying. */
export function createBackoff(retryMs: number, signal: AbortSignal | undefined): Backoff {
  let brokenAt: number | undefined;
  let delay = FIRST_DELAY_MS;
  return {
    async wait(error) {
      brokenAt ??= performance.now();
      const left = brokenAt + retryMs - performance.now();
      if (!(error instanceof Disconnected) || left <= 0) throw error;
      // The random part keeps many clients from coming back at the same moment.
      const ms = Math.min(left, delay * (1 + Math.random() / 4));
      await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
      delay = Math.min(delay * 4, LONGEST_DELAY_MS);
    },
    reset() {
      brokenAt = undefined;
      delay = FIRST_DELAY_MS;
    },
  };
}

/** Makes a call that is safe to repeat, until it gets through. */
export async function withRetries<T>(backoff: Backoff, call: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      await backoff.wait(error);
    }
  }
}
