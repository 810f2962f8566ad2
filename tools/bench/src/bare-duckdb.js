// The peer in most benchmarks: starts Node, opens DuckDB and runs the SQL on standard input.
import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';

const connection = await (await DuckDBInstance.create()).connect();
await connection.run(readFileSync(0, 'utf8'));
