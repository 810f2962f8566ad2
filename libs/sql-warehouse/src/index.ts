export {
  build,
  type BuildOptions,
  type BuildResult,
  type Progress,
  type Selection,
} from './build.js';
export { TOLERANCE, type RowDifference, type Surplus } from './difference.js';
export { exportDuckDB, exportParquet, type Exported, type ExportOptions } from './export.js';
export { check, listTables, type CheckReport, type TableInfo } from './inspect.js';
export type { Fed, Feed, FeedOptions, Foreseen, WarehouseOptions } from './options.js';
export { plan, type InputReach, type Plan, type PlannedTable } from './plan.js';
export type { ReadOptions } from './published.js';
export {
  query,
  queryToParquet,
  streamQuery,
  type QueryOptions,
  type QueryResult,
} from './query.js';
export type { TableResult } from './result.js';
export type { CheckResult } from './run-checks.js';
export { describeKeys } from './scope.js';
export { readSqlFiles, type SqlFile } from './sql-file.js';
export { runTask, type Task, type TaskResult } from './task.js';
export { verify, type Verification, type Verified } from './verify.js';
export { readYaml, type Yaml } from './yaml.js';
export type { Program, ProgramFile } from './program.js';
export { compareTwins, type Compared, type Comparison } from './twins.js';
export { openEdition, type Edition } from './published.js';
export type { DeclaredColumn } from './options.js';
export {
  outline,
  type Outline,
  type OutlinedColumn,
  type OutlinedQuery,
  type OutlinedTable,
} from './outline.js';
export { readQueryHeader, type Chart, type QueryHeader } from './query-header.js';
export { readTests, type ModelTest, type TestRow } from './unit/test-file.js';
export { runTests, type TestReport, type TestResult } from './unit/run.js';
