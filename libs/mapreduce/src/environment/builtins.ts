/** Which of Node's modules a job may import and still be fresh. Any other makes it volatile. */

/** What these give depends on their arguments alone. */
const PURE =
  'assert buffer console events path punycode querystring stream string_decoder timers url util zlib';

/** A run notes each use of these: see `watch-host.ts` and `watch-files.ts`. */
const WATCHED = 'child_process crypto fs module os';

const KNOWN = new Set(`${PURE} ${WATCHED}`.split(' '));

export const isKnownBuiltin = (name: string): boolean =>
  KNOWN.has(name.replace(/^node:|\/.*/g, ''));
