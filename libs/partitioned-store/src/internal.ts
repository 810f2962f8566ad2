/** What only the other mw packages need. Nothing here is promised to stay. */
export { compactTable } from './warehouse/compact.js';
export { dropFrom, tablesToDrop } from './warehouse/drop.js';
export { checkIsStored, restoreTable } from './warehouse/history.js';
export { tableHistory, type PublishedCommit } from './warehouse/history.js';
export { pendingVersion, type PendingVersion } from './warehouse/pending-version.js';
export type { Failure, StoredRelease } from './warehouse/release-files.js';
export { DATA_FOLDER, stateKey, type TableVersion } from './warehouse/table-version.js';
export { retryOnConflict, Warehouse } from './warehouse/warehouse.js';
