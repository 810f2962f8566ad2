/** What a model or check used apart from its inputs, and when that makes it stale. */
import { dayAt, type Volatility } from '@mw/partitioned-store/duckdb/internal';
import type { CodeModelUse } from '../model/code-model.js';

/** The one instant that all of a build sees. */
export interface Clock {
  /** Milliseconds since 1970. */
  readonly at: number;
  readonly timezone: string;
}

/** The part of a stored state that tells whether the same inputs would give the same result. */
export interface VolatileUse {
  /** A call that can give another result each time, even at the same clock. */
  readonly volatile?: string;
  /** A call that read the date or the time, and the instant that it saw. */
  readonly clock?: { readonly kind: 'date' | 'time'; readonly cause: string; readonly at: number };
}

/** @param now The instant to use in place of the present. */
export function readClock({ now, timezone = 'UTC' }: { now?: Date; timezone?: string }): Clock {
  return { at: now?.getTime() ?? Date.now(), timezone };
}

export function volatileUse(volatility: Volatility | undefined, at: number): VolatileUse {
  if (!volatility) return {};
  const { kind, cause } = volatility;
  return kind === 'other' ? { volatile: cause } : { clock: { kind, cause, at } };
}

/** What a run of a code model showed it to be. */
export function volatilityOf(used: CodeModelUse | undefined): Volatility | undefined {
  if (used?.volatile !== undefined) return { kind: 'other', cause: used.volatile };
  return used?.clock === undefined ? undefined : { kind: 'time', cause: used.clock };
}

/** Why the result could be another one now, if it could. */
export function whyOutdated({ volatile, clock }: VolatileUse, now: Clock): string | undefined {
  if (volatile !== undefined) return `it uses ${volatile}, so it is never fresh`;
  if (!clock) return undefined;
  const valueAt = (at: number) => (clock.kind === 'date' ? dayAt(at, now.timezone) : at);
  if (valueAt(clock.at) === valueAt(now.at)) return undefined;
  return `it uses ${clock.cause}, and the ${clock.kind} has changed`;
}

/** Every name through which SQL can be volatile, in the DuckDB that format 1 began with. */
const VOLATILE_WORDS = new RegExp(
  String.raw`\b(current_(date|time|timestamp|local\w+|catalog|database|schemas?|setting|query\w*|\w+_id)` +
    String.raw`|local(time|timestamp)|now|today|ag[eo]\s*\(|get_current_\w+|transaction_timestamp|pg_\w+` +
    String.raw`|random|uuid(v[47])?\s*\(|gen_random_uuid|version\s*\(|path_join|timetz|time\s+with)`,
  'i',
);

/**
 * Format 1 began by storing some volatile models and checks as if they were not. This is added to
 * their fingerprints, so that each is run once more and then has a true record.
 */
export function volatileSalt(sql: string): string[] {
  return VOLATILE_WORDS.test(sql) ? ['volatile'] : [];
}
