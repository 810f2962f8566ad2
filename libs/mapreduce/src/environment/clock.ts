/** Makes `Date` and `Intl` on this thread always report the same current time. */
import { intercept } from './intercept.js';

/** @param now Returns that time. Its argument names the call that asked for it. */
export function fixClock(now: (call: string) => number): void {
  const SystemDate = Date;
  // A proxy would be too slow: jobs and the engine may create and test a date for every row.
  function FixedDate(...args: unknown[]): unknown {
    const target: unknown = new.target;
    if (target === undefined) return new SystemDate(now('Date()')).toString();
    if (args.length === 0) args.push(now('new Date()'));
    return target === FixedDate
      ? new SystemDate(...(args as [number]))
      : Reflect.construct(SystemDate, args, target as DateConstructor);
  }
  SystemDate.now = () => now('Date.now');
  Object.defineProperties(FixedDate, Object.getOwnPropertyDescriptors(SystemDate));
  SystemDate.prototype.constructor = FixedDate;
  globalThis.Date = FixedDate as unknown as DateConstructor;

  // A formatter that is given no date uses the current time.
  const orNow = (date: unknown) => (date === undefined ? now('Intl.DateTimeFormat') : date);
  const { prototype } = Intl.DateTimeFormat;
  intercept(prototype, 'formatToParts', (args) => (args[0] = orNow(args[0])));
  const format = Reflect.getOwnPropertyDescriptor(prototype, 'format');
  Reflect.defineProperty(prototype, 'format', {
    get(this: Intl.DateTimeFormat) {
      const bound = format?.get?.call(this) as (date: unknown) => string;
      return (date: unknown) => bound(orNow(date));
    },
  });
}
