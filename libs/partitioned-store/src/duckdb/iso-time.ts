/** ISO 8601 text for DuckDB's counts of days and microseconds. */

const SECOND = 1_000_000n;
const HOUR_MS = 3_600_000;

export function dateText(days: number): string {
  return new Date(days * 24 * HOUR_MS).toISOString().slice(0, -14);
}

/** A wall-clock time, with as many digits of a second as it has. */
export function localTimeText(micros: bigint): string {
  const fraction = ((micros % SECOND) + SECOND) % SECOND;
  const whole = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, -5);
  if (fraction === 0n) return whole;
  return `${whole}.${String(fraction).padStart(6, '0').replace(/000$/, '')}`;
}

/** Writes instants as the clocks of `timezone` show them, with the offset. */
export function instantText(timezone: string): (micros: bigint) => string {
  if (timezone === 'UTC') return (micros) => `${localTimeText(micros)}Z`;
  const format = new Intl.DateTimeFormat('en', { timeZone: timezone, timeZoneName: 'longOffset' });
  // Whole minutes: ISO 8601 cannot write the seconds that offsets had before standard time.
  const lookUp = (ms: number) => /[+-]\d\d:\d\d/.exec(format.format(ms))?.[0] ?? '+00:00';
  const byHour = new Map<number, string>();
  const atHour = (hour: number) => {
    const offset = byHour.get(hour) ?? lookUp(hour * HOUR_MS);
    byHour.set(hour, offset);
    return offset;
  };
  return (micros) => {
    const ms = Number(micros / 1000n);
    const hour = Math.floor(ms / HOUR_MS);
    const offset = atHour(hour) === atHour(hour + 1) ? atHour(hour) : lookUp(ms);
    const minutes = Number(offset.slice(1, 3)) * 60 + Number(offset.slice(4));
    const shift = BigInt(offset.startsWith('-') ? -minutes : minutes) * 60n * SECOND;
    return localTimeText(micros + shift) + offset;
  };
}
