/** Gives this thread the same default locale on every host. Node has no setting for that. */
import { intercept, type Callable } from './intercept.js';

const LOCALE = 'en-US';

/** `Intl` falls back to the host's locale if it is given none, or none that it knows. */
function withFallback(locales: unknown): unknown {
  if (locales === undefined) return LOCALE;
  if (typeof locales !== 'string') return [locales, LOCALE].flat();
  // A single locale stays a string, because V8 caches formatters only for those.
  if (!known.has(locales))
    known.set(locales, Intl.NumberFormat.supportedLocalesOf(locales).length > 0);
  return known.get(locales) ? locales : LOCALE;
}

const known = new Map<string, boolean>();

export function fixLocale(): void {
  const first = (args: unknown[]) => (args[0] = withFallback(args[0]));
  for (const name of Object.getOwnPropertyNames(Intl)) {
    if (Object.hasOwn(Reflect.get(Intl, name) as object, 'supportedLocalesOf'))
      intercept(Intl, name, first);
  }
  // Arrays need no change: their `toLocaleString` calls that of each item.
  for (const { prototype } of [String, Number, BigInt, Date]) {
    for (const name of Object.getOwnPropertyNames(prototype))
      if (name.startsWith('toLocale')) intercept(prototype, name, first);
  }

  // Sorts call this one very often, so it gets no proxy.
  const compare = Reflect.get(String.prototype, 'localeCompare') as Callable;
  String.prototype.localeCompare = function (that: string, locales?: unknown, options?: unknown) {
    return compare.call(this, that, withFallback(locales), options) as number;
  };

  // These methods end their text with the time zone's name, in the host's language.
  let names: Intl.DateTimeFormat | undefined;
  for (const method of ['toString', 'toTimeString'] as const) {
    const original = Reflect.get(Date.prototype, method);
    Date.prototype[method] = function (this: Date) {
      return original.call(this).replace(/\(.*\)$/, () => {
        names ??= new Intl.DateTimeFormat(LOCALE, { timeZoneName: 'long' });
        const zone = names.formatToParts(this).find(({ type }) => type === 'timeZoneName');
        return `(${zone?.value ?? ''})`;
      });
    };
  }
}
