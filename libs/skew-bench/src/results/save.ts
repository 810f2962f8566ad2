/** Appends to the result files, and replaces the charts. */
import { existsSync } from 'node:fs';
import { appendFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import Papa from 'papaparse';
import type { Measurement } from './result.js';

export async function saveResults(
  dir: string,
  measurements: readonly Measurement[],
): Promise<string[]> {
  const records = measurements.map(({ record }) => record);
  const csv = join(dir, 'benchmark_results.csv');
  const jsonl = join(dir, 'benchmark_results.jsonl');
  await appendFile(
    csv,
    `${Papa.unparse(records, { header: !existsSync(csv), newline: '\n', escapeFormulae: true })}\n`,
  );
  await appendFile(jsonl, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const files = [csv, jsonl];
  for (const [name, svg] of Object.entries(
    await (await import('./charts.js')).drawCharts(measurements),
  )) {
    const path = join(dir, `${name}.svg`);
    await (svg === undefined ? rm(path, { force: true }) : writeFile(path, svg));
    if (svg !== undefined) files.push(path);
  }
  return files;
}
