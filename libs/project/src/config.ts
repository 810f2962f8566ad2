/** Finds, reads and checks a project's mw.yaml. */
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { SourceDeclaration } from '@mw/etl';
import { rejectsTableName, sourceSchema } from '@mw/etl/internal';
import { MwError } from '@mw/partitioned-store';
import { tableNameProblem } from '@mw/partitioned-store/internal';
import { readYaml, type Yaml } from '@mw/sql-warehouse/internal';
import * as z from 'zod/mini';

export const CONFIG_FILE = 'mw.yaml';

/** What mw.yaml says, with its defaults. */
export interface Config {
  readonly name: string;
  readonly timezone: string;
  readonly memory?: string;
  readonly sources: Readonly<Record<string, SourceDeclaration>>;
}

function isTimeZone(name: string): boolean {
  if (name === 'UTC') return true;
  try {
    // DuckDB needs the exact spelling of the time zone database, and refuses an offset such as
    // +01:00.
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions();
    return (
      /^[A-Z]/.test(name) && (timeZone === name || timeZone.toLowerCase() !== name.toLowerCase())
    );
  } catch {
    return false;
  }
}

const SIZE = 'must be a size such as 512MB or 4GB';

const configSchema = z.strictObject({
  name: z.optional(z.pipe(z.union([z.string(), z.number()]), z.transform(String))),
  timezone: z.optional(
    z.string().check(z.refine(isTimeZone, 'must be a zone such as UTC or Europe/Warsaw')),
  ),
  memory: z.optional(z.string(SIZE).check(z.regex(/^\d+(\.\d+)? ?[MGT]i?B$/i, SIZE))),
  sources: z.nullish(z.record(z.string(), sourceSchema)),
});

export function parseConfig(text: string, root: string): Yaml<Config> {
  const { value, lineOf } = readYaml(text, configSchema, { file: CONFIG_FILE });
  const sources = value.sources ?? {};
  const reserved = new Set(Object.keys(sources).map(rejectsTableName));
  for (const name of Object.keys(sources)) {
    const problem = reserved.has(name)
      ? `${name} is the name of another source's rejects`
      : tableNameProblem(name);
    if (problem)
      throw new MwError('BAD_NAME', problem, {
        file: CONFIG_FILE,
        line: lineOf(['sources', name]),
      });
  }
  const { name = basename(root), timezone = 'UTC', memory } = value;
  return { value: { name, timezone, memory, sources }, lineOf };
}

export function readConfig(root: string): Yaml<Config> {
  const path = join(root, CONFIG_FILE);
  if (!existsSync(path)) throw noProject(`in ${root}`);
  return parseConfig(readFileSync(path, 'utf8'), root);
}

/** The nearest folder with an mw.yaml, from `start` upwards. */
export function findProject(start = '.'): string {
  for (let dir = resolve(start); ; dir = dirname(dir)) {
    if (existsSync(join(dir, CONFIG_FILE))) return dir;
    if (dir === dirname(dir)) throw noProject(`in ${resolve(start)} or above it`);
  }
}

function noProject(where: string): MwError {
  const hint = 'Start a project with mw init DIR, or name one with --project DIR.';
  return new MwError('NO_PROJECT', `no ${CONFIG_FILE} ${where}`, { hint });
}
