export type { Inference, SourceDeclaration } from '@mw/etl';
export { MwError, type ErrorCode } from '@mw/partitioned-store';
export type { ResultStream, Row, Value } from '@mw/partitioned-store/duckdb';
export type { BuildResult, CheckReport, CheckResult, Plan, PlannedTable } from '@mw/sql-warehouse';
export type { Progress, QueryResult, TableResult, Verification, Verified } from '@mw/sql-warehouse';
export type { AddOptions } from './add.js';
export { type Cells } from './formats.js';
export { initProject } from './init.js';
export { openProject } from './project.js';
export type {
  BuildOptions,
  CallOptions,
  InspectOptions,
  Project,
  QueryOptions,
  WatchOptions,
} from './api.js';
export type { Timeline } from './last-build.js';
export type { Overview, Panel, TableOverview } from './overview.js';
export type { Rows } from './rows.js';
export type { QueryName, QueryRow, Schema, TableName } from './schema.js';
export type { ProjectTable } from './tables.js';
export type { TypesOptions } from './types-file.js';
export type { ModelTest, TestReport, TestResult } from '@mw/sql-warehouse';
export type { Output } from './queries.js';
export type { Forgotten } from './sources.js';
export type { Compared, Comparison } from '@mw/sql-warehouse';
export type { JobOptions } from './jobs.js';
export type { Compacted, TableVersion } from './upkeep.js';
