export type { Cluster } from './cluster.js';
export { commit, type Change } from './commit.js';
export { compact, type Compaction, type CompactOptions } from './compact.js';
export { changedPartitions, contentOf, rowsIn, type Content, type FileDigests } from './content.js';
export { checkFile, damageTo, discard } from './data-file.js';
export { dropTables, openReleased } from './drop.js';
export { makeFolder } from './durable.js';
export { checkIsFolder, didYouMean, MwError, placed, systemCode } from './errors.js';
export type { ErrorDetails, Place } from './errors.js';
export { selectFiles, type Conditions, type Filter, type Operand, type Tests } from './filter.js';
export { history, type HistoryEntry } from './history.js';
export { deletionVectorId, type DeletionVector, type PartitionValues } from './log.js';
export { filesByPartition, partitionKey, prune, sortKeys } from './partitions.js';
export type { PartitionFilter, PartitionKey } from './partitions.js';
export { movePath, portableGlob, removePath, removeTemporary } from './platform.js';
export { amendRelease, latestRelease, publishRelease, releaseAt } from './release.js';
export type { Release, ReleaseContent } from './release.js';
export { restore } from './restore.js';
export { scan, scanColumns, type ColumnBatch, type ScanOptions } from './scan.js';
export { checkShape, sameShape, shapeText, typeName } from './schema.js';
export type { Column, DataType, PrimitiveType, Shape } from './schema.js';
export { isSideFile } from './side-files.js';
export { findTable, openTable } from './snapshot.js';
export type { At, DataFile, FileSet, Snapshot } from './snapshot.js';
export { commitWithState, readState, type BuildState } from './state.js';
export { countRows } from './statistics.js';
export { vacuum, type Vacuumed, type VacuumOptions } from './vacuum.js';
export { vacuumWarehouse, type WarehouseVacuumOptions } from './vacuum-warehouse.js';
export type { Row, Value } from './values.js';
export { checkLogsReach, newestVersions, tableDir, tableNameProblem } from './warehouse.js';
export {
  addColumns,
  append,
  checkpoint,
  createTable,
  overwrite,
  replacePartitions,
  stageRows,
} from './write.js';
export type { Rows, StageRowsOptions, WriteOptions } from './write.js';
export { makeWorkFolder, thisWriter, writeFor } from './writer.js';
