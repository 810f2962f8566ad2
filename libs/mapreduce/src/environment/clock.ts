/** Stops the clock of this thread at one instant. */
import { intercept } from './intercept.js';

/** @param now Gives the instant, and is told which call asks for it. */
export function fixClock(now: (call: string) => number): void {
  const SystemDate = Date;
  // A plain function and no proxy, as jobs and the engine make and test a date for every row.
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

  // Given no date, a formatter takes the present.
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
