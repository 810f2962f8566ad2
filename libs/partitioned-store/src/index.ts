export type { Cluster } from './warehouse/cluster.js';
export { commit, type Change } from './log/commit.js';
export { compact, type Compaction, type CompactOptions } from './upkeep/compact.js';
export { type FileDigests } from './table/content.js';
export { discard } from './table/data-file.js';
export { DiskStorage } from './storage/disk.js';
export { MemoryStorage, type MemoryStorageOptions, type StorageCall } from './storage/memory.js';
export { type ByteRange, type Storage, type StoredFile } from './storage/storage.js';
export { MwError } from './errors.js';
export type { ErrorCode } from './error-codes.js';
export type { ErrorDetails, Place } from './errors.js';
export { selectFiles, type Conditions, type Filter, type Tests } from './table/filter.js';
export { history, type HistoryEntry } from './log/history.js';
export type { DeletionVector, PartitionValues } from './log/actions.js';
export { prune } from './table/partitions.js';
export type { Operand, PartitionFilter, PartitionKey } from './table/partitions.js';
export { dropTables, latestRelease, openReleased } from './warehouse/by-folder.js';
export { publishRelease, releaseAt, tableDir } from './warehouse/by-folder.js';
export type { Release, ReleaseContent, ReleasedTable } from './warehouse/by-folder.js';
export { restore } from './upkeep/restore.js';
export { scan, scanColumns, type ColumnBatch, type ScanOptions } from './table/scan.js';
export type { Column, DataType, PrimitiveType, Shape } from './types/schema.js';
export { findTable, openTable } from './log/snapshot.js';
export type { At, DataFile, FileSet, Snapshot } from './log/snapshot.js';
export { commitWithState, readState, type BuildState } from './log/state.js';
export { vacuum, type Vacuumed, type VacuumOptions } from './upkeep/vacuum.js';
export { vacuumWarehouse, type WarehouseVacuumOptions } from './warehouse/vacuum.js';
export type { Row, Value } from './types/values.js';
export {
  addColumns,
  append,
  checkpoint,
  createTable,
  overwrite,
  replacePartitions,
  stageRows,
} from './table/write.js';
export type { Rows, StageRowsOptions, WriteOptions } from './table/write.js';
