export { forgetFiles, sourceStatus, type SourceStatus } from './table/missing-files.js';
export {
  inferSource,
  type Inference,
  type InferOptions,
  type InferredColumn,
} from './infer/infer.js';
export { loadSource, previewSource } from './load.js';
export type {
  LoadedTable,
  LoadOptions,
  LoadPreview,
  LoadResult,
  LoadSummary,
  TableContents,
} from './load.js';
export { loadRecords, type RecordsOptions } from './records.js';
export { TooManyRejects, type Reject } from './table/rejects.js';
export type { FileOutcome } from './table/outcomes.js';
export { type ColumnDeclaration, type SourceDeclaration } from './source/declaration.js';
export type { SourceOptions } from './table/target.js';
export type { DatabaseColumnDeclaration, DatabaseDeclaration } from './databases/declaration.js';
export type { DatabaseInference } from './databases/infer.js';
