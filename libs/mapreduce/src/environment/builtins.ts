/**
 * The built-in modules that a job may import and still have its result reused. Importing any other
 * makes the job volatile: it runs in every build.
 */

/** The results of these modules depend only on their arguments. */
const PURE =
  'assert buffer console events path punycode querystring stream string_decoder timers url util zlib';

/** A run records each use of these: see `watch-host.ts` and `watch-files.ts`. */
const WATCHED = 'child_process crypto fs module os';

const KNOWN = new Set(`${PURE} ${WATCHED}`.split(' '));

export const isKnownBuiltin = (name: string): boolean =>
  KNOWN.has(name.replace(/^node:|\/.*/g, ''));
