/** Decimals, dates and timestamps as exact text. */

/** A decimal as text, with every digit. */
export function decimalText(units: bigint, scale: number): string {
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  const fraction = scale > 0 ? `.${digits.slice(-scale)}` : '';
  return `${units < 0n ? '-' : ''}${digits.slice(0, digits.length - scale)}${fraction}`;
}

/** Days since 1970 as an ISO 8601 date. */
export function dayText(days: number): string {
  return new Date(days * 86_400_000).toISOString().slice(0, -14);
}

/** ISO 8601 with a fraction of at least six digits, so that the order of texts is that of times. */
export function timeText(digits: number, utc: boolean): (ticks: bigint) => string {
  const perSecond = 10 ** digits;
  const perDay = 86_400 * perSecond;
  const bigPerDay = BigInt(perDay);
  const rest = `T00:00:00.${'0'.repeat(Math.max(6, digits))}${utc ? 'Z' : ''}`;
  // `toISOString` is slow, so it is called once for each day, and the time's digits are written
  // into a copy of its result.
  let midnight = 0n;
  let text = Buffer.alloc(0);
  let clock = 0;
  const write = (value: number, end: number, count: number) => {
    for (let at = end - 1, left = value; at >= end - count; at--, left = (left / 10) | 0)
      text[at] = 48 + (left % 10);
  };
  return (ticks) => {
    let time = Number(ticks - midnight);
    if (time < 0 || time >= perDay || clock === 0) {
      time = Number(((ticks % bigPerDay) + bigPerDay) % bigPerDay);
      midnight = ticks - BigInt(time);
      const day = dayText(Number(midnight / bigPerDay));
      text = Buffer.from(day + rest, 'latin1');
      clock = day.length + 1;
    }
    const second = Math.floor(time / perSecond) | 0;
    write((second / 3600) | 0, clock + 2, 2);
    write(((second / 60) | 0) % 60, clock + 5, 2);
    write(second % 60, clock + 8, 2);
    write((time - second * perSecond) | 0, clock + 9 + digits, digits);
    return text.toString('latin1');
  };
}
