import { createRequire } from 'node:module';
import type * as Driver from '@duckdb/node-api';

/** The driver is CommonJS. An `import` would scan all its files for names, and take twice as long. */
export const driver = createRequire(import.meta.url)('@duckdb/node-api') as typeof Driver;
