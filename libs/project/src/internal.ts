/** What only the other mw packages need. Nothing here is promised to stay. */
export { describeKeys } from '@mw/sql-warehouse/internal';
export { findProject } from './config.js';
export { cellText, readCells } from './query/formats.js';
export { listTemplates } from './init.js';
export { replaceFile } from './replace-file.js';
