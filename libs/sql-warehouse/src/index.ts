export { build, type BuildOptions, type BuildResult, type Progress } from './build.js';
export { TOLERANCE, type RowDifference, type Surplus } from './check/difference.js';
export { exportDuckDB, exportParquet, type Exported, type ExportOptions } from './query/export.js';
export { check, listTables, type CheckReport, type TableInfo } from './query/inspect.js';
export type {
  LoadOutcome,
  SourceLoader,
  LoaderOptions,
  TableContents,
  WarehouseOptions,
} from './options.js';
export { plan, type InputReach, type Plan, type PlannedTable } from './plan/dry-run.js';
export type { ReadOptions } from './release/published.js';
export {
  query,
  queryToParquet,
  streamQuery,
  type QueryOptions,
  type QueryResult,
} from './query/query.js';
export type { TableResult } from './result.js';
export type { CheckResult } from './check/run-checks.js';
export { describeKeys } from './plan/scope.js';
export { readSqlFiles, type SqlFile } from './model/sql-file.js';
export { runTask, type Task, type TaskResult } from './run/task.js';
export { verify, type Verification, type Verified } from './check/verify.js';
export { readYaml, type Yaml } from './model/yaml.js';
export type { CodeModel, CodeModelFile } from './model/code-model.js';
export { compareTwins, type Compared, type Comparison } from './check/compare-jobs.js';
export { openReleaseView, type ReleaseView } from './release/published.js';
export type { DeclaredColumn } from './options.js';
export {
  outline,
  type Outline,
  type OutlinedColumn,
  type OutlinedQuery,
  type OutlinedTable,
} from './model/outline.js';
export { readQueryHeader, type Chart, type QueryHeader } from './query/query-header.js';
export { readTests, type ModelTest, type TestRow } from './check/unit/test-file.js';
export { runTests, type TestReport, type TestResult } from './check/unit/run.js';
export type { Selection } from './options.js';
