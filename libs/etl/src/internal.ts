/** What only the other mw packages need. Nothing here is promised to stay. */
export { csvLines, escapeFormula } from './formats/delimited/write.js';
export { ColumnError } from './source/columns.js';
export { readJsonTexts } from './formats/json/texts.js';
export { historyTableName, rejectsTableName } from './table/ledger.js';
export { LIMITS } from './limits.js';
export { runLoadTask, type LoadTask, type LoadTaskResult } from './rows/load-task.js';
export { loadPending } from './load.js';
export { allowsRejects, durationMs, sourceSchema } from './source/declaration.js';
export { parseType, storedType, type SourceType } from './source/column-type.js';
export { historyTableOf, isAsDeclared, mustNotCompact, rejectsTableOf } from './table/upkeep.js';
export { declaredShapes } from './source/shapes.js';
export { sourceChanges } from './table/ledger-changes.js';
export { keyOf } from './keyed/state.js';
export { stageKeyed, type KeyedChange, type StagedKeyed } from './keyed/store.js';
