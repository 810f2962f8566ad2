/** For the other `@mw` packages only. Anything here may change in any release. */
export {
  columnGrid,
  describeKeys,
  diffHeadline,
  diffWarnings,
  exampleGrid,
  summaryGrid,
  type Grid,
} from '@mw/sql-warehouse/internal';
export { findProject } from './config.js';
export { listTemplates } from './init.js';
export { cellText, readCells } from './query/formats.js';
export { replaceFile } from './replace-file.js';
