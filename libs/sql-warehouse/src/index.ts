export { build, type BuildOptions, type BuildResult, type Progress } from './build.js';
export { type RowDifference, type Surplus } from './check/difference.js';
export { type Exported, type ExportOptions } from './export/export.js';
export { check, type CheckReport } from './check/check-published.js';
export { listTables, type TableInfo } from './query/list-tables.js';
export type {
  LoadOutcome,
  SourceLoader,
  LoaderOptions,
  TableContents,
  WarehouseOptions,
} from './options.js';
export { plan, type InputReach, type Plan, type PlannedTable } from './plan/dry-run.js';
export type { ReadOptions } from './release/published.js';
export { query, type QueryOptions, type QueryResult } from './query/query.js';
export type { TableResult } from './result.js';
export type { CheckResult } from './check/run-checks.js';
export { readSqlFiles, type SqlFile } from './model/sql-file.js';
export { verify, type Verification, type Verified } from './check/verify.js';
export type { CodeModel, CodeModelFile } from './model/code-model.js';
export { type Compared, type Comparison } from './check/compare-jobs.js';
export type { DeclaredColumn } from './options.js';
export {
  outline,
  type Outline,
  type OutlinedColumn,
  type OutlinedQuery,
  type OutlinedTable,
} from './model/outline.js';
export { type Chart } from './query/query-header.js';
export { type ModelTest, type TestRow } from './check/unit/test-file.js';
export { runTests, type TestReport, type TestResult } from './check/unit/run.js';
export type { Selection } from './options.js';
