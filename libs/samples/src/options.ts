/** Checks that the generators share. Each throws a `RangeError` that names the option. */

/** Refuses a value that is not a whole number from `min` to `max`. */
export function checkRange(name: string, value: number, min: number, max: number): void {
  if (!Number.isInteger(value) || value < min || value > max) {
    throw new RangeError(`${name} must be a whole number from ${min} to ${max}, not ${value}`);
  }
}

/** Returns a function that gives the date some days after `start`. */
export function calendarFrom(start: string): (offset: number) => string {
  const first = Date.parse(start);
  const dayAt = (offset: number) =>
    new Date(first + offset * 86_400_000).toISOString().slice(0, 10);
  if (Number.isNaN(first) || dayAt(0) !== start)
    throw new RangeError(`start must be a day such as 2026-03-01, not ${start}`);
  return dayAt;
}
