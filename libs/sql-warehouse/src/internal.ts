/** What only the other mw packages need. Nothing here is promised to stay. */
export { TOLERANCE } from './check/difference.js';
export { exportDuckDB, exportParquet } from './export/export.js';
export { queryToParquet, streamQuery } from './query/query.js';
export { describeKeys } from './plan/scope.js';
export { runTask, type Task, type TaskResult } from './run/task.js';
export { readYaml, type Yaml } from './model/yaml.js';
export { compareTwins } from './check/compare-jobs.js';
export { openReleaseView, type ReleaseView } from './release/published.js';
export { readQueryHeader, type QueryHeader } from './query/query-header.js';
export { readTests } from './check/unit/test-file.js';
