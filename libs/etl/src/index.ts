export { csvLines, escapeFormula } from './csv.js';
export { ColumnError } from './declared.js';
export { forgetFiles, sourceStatus, type SourceStatus } from './departed.js';
export {
  inferSource,
  type Inference,
  type InferOptions,
  type InferredColumn,
} from './infer/infer.js';
export { readJsonTexts } from './json/texts.js';
export { rejectsTableName } from './ledger.js';
export { LIMITS } from './limits.js';
export { runLoadTask, type LoadTask, type LoadTaskResult } from './load-task.js';
export { loadPending, loadSource, previewSource } from './load.js';
export type { LoadedTable, LoadOptions, LoadPreview, LoadResult, LoadSummary } from './load.js';
export { loadRecords, type RecordsOptions } from './records.js';
export { TooManyRejects, type Reject } from './rejects.js';
export type { FileOutcome } from './table/outcomes.js';
export {
  allowsRejects,
  durationMs,
  sourceSchema,
  type ColumnDeclaration,
  type SourceDeclaration,
} from './source.js';
export type { SourceOptions } from './target.js';
export { parseType, storedType, type SourceType } from './source-type.js';
export { mustNotCompact, rejectsTableOf } from './upkeep.js';
export { declaredShapes } from './shapes.js';
