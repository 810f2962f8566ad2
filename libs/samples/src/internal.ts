/** For the other `@mw` packages only. Anything here may change in any release. */
export { randomFrom, type Random } from './random.js';
export { writeSample } from './sample.js';
