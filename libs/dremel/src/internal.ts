/** For the other `@mw` packages only. Anything here may change in any release. */
export { stateName } from './assemble/fsm.js';
export { columnFromEntries } from './column.js';
