/** A model or saved query as it is written: a YAML header in a comment, then one `SELECT`. */
import { readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import type { TreeNode } from '@mw/partitioned-store/duckdb/internal';
import { glob } from 'tinyglobby';
import type * as z from 'zod/mini';
import type { Library, UsedMacro } from './macros/macro.js';
import { readYaml, type Yaml } from './yaml.js';

/** The text of a model or query. */
export interface SqlFile {
  /** `layer.name` for a model. */
  readonly name: string;
  readonly text: string;
  /** What messages call it. The default is its name. */
  readonly file?: string;
}

/** SQL that has the same line numbers as its file. */
export interface Located {
  readonly sql: string;
  readonly file: string;
  /** The table that it makes or checks. */
  readonly name?: string;
  /** The macros and variables that it may use. */
  readonly library?: Library;
  /** Those that it does use, once it is parsed. */
  readonly statement?: { readonly macros: readonly UsedMacro[] };
}

/**
 * Reads every `.sql` file under `dir`. A file's name is its path there, with dots for slashes.
 * @param root What the paths in messages are relative to.
 * @param extension Reads another kind of file in the same way.
 */
export async function readSqlFiles(dir: string, root = '.', extension = 'sql'): Promise<SqlFile[]> {
  const paths = await glob(`**/*.${extension}`, { cwd: dir, caseSensitiveMatch: false });
  return paths.sort().map((path) => ({
    name: path.slice(0, -extension.length - 1).replaceAll('/', '.'),
    file: relative(root, join(dir, path)).replaceAll(sep, '/'),
    text: readFileSync(join(dir, path), 'utf8'),
  }));
}

const OPENING = /^[ \t]*\/\*---(?=\s)/m;
const CLOSING = /---[ \t]*\*\//;

/**
 * Splits a file into its header and its SQL. In the SQL, blank lines replace the header: SQL
 * comments nest, so a glob in the header could start another comment.
 */
export function splitHeader<T>(source: SqlFile, schema: z.ZodMiniType<T>): Located & Yaml<T> {
  const file = source.file ?? source.name;
  const text = source.text.replace(/^\uFEFF/, '');
  const opening = OPENING.exec(text);
  if (!opening) return { sql: text, file, ...readYaml('', schema, { file }) };

  const before = text.slice(0, opening.index);
  const firstLine = before.split('\n').length;
  const start = opening.index + opening[0].length;
  const closing = CLOSING.exec(text.slice(start));
  const refuse = (problem: string) => new MwError('BAD_HEADER', problem, { file, line: firstLine });
  if (before.replace(/--.*|\/\*[^]*?\*\//g, '').trim())
    throw refuse('the header must come before the SQL');
  if (!closing) throw refuse('the header is not closed with ---*/');

  const end = start + closing.index + closing[0].length;
  const sql = before + text.slice(opening.index, end).replace(/[^\n]/g, '') + text.slice(end);
  const yaml = text.slice(start, start + closing.index);
  return { sql, file, ...readYaml(yaml, schema, { file, firstLine }) };
}

export function offsetOf({ query_location: offset }: TreeNode): number | undefined {
  return Number.isSafeInteger(offset) ? (offset as number) : undefined;
}

/** The line of an offset that DuckDB gave, in UTF-8 bytes. Without one, where the SQL starts. */
export function lineAt(sql: string, offset: number | undefined): number {
  const before =
    offset === undefined
      ? sql.slice(0, Math.max(0, sql.search(/\S/)))
      : Buffer.from(sql.trimEnd()).subarray(0, offset).toString();
  return before.split('\n').length;
}
