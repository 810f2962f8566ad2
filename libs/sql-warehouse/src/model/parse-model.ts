/** Reads a model's file, whether it holds SQL or code, into a {@link Model}. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { didYouMean, tableNameProblem } from '@mw/partitioned-store/internal';
import { checksOf } from '../check/check.js';
import { volatileSalt } from '../plan/clock.js';
import type { CodeModelFile } from './code-model.js';
import { headerSchema } from './header.js';
import type { Model } from './model.js';
import { splitHeader, type SqlFile } from './sql-file.js';
import { fingerprintOf, readStatement } from './statement.js';
import { readYaml } from './yaml.js';

/** @param known Every table that it may read. */
export async function parseModel(
  session: Session,
  source: SqlFile | CodeModelFile,
  known: ReadonlySet<string>,
): Promise<Model> {
  const { name } = source;
  const problem = tableNameProblem(name);
  if (problem) {
    const hint = 'A model is a file models/<layer>/<name>.sql.';
    throw new MwError('BAD_NAME', problem, { file: source.file ?? name, hint });
  }
  const model =
    'load' in source
      ? await loadCodeModel(source, known, session.timezone)
      : await parseSqlModel(session, source, known);
  for (const check of model.checks) {
    if (check.kind !== 'references' || known.has(check.table)) continue;
    const place = { file: model.file, line: check.line, hint: didYouMean(check.table, known) };
    throw new MwError('UNKNOWN_TABLE', `no table named ${check.table}`, place);
  }
  return model;
}

async function parseSqlModel(
  session: Session,
  source: SqlFile,
  known: ReadonlySet<string>,
): Promise<Model> {
  const parts = splitHeader(source, headerSchema);
  const { sql, file, value: header, lineOf } = parts;
  const statement = await readStatement(session, parts, known);
  const definition = fingerprintOf(
    statement.fingerprint,
    header.partition?.toLowerCase(),
    session.timezone,
    ...volatileSalt(sql.replace(/--.*|\/\*[^]*?\*\//g, '')),
  );
  return {
    name: source.name,
    sql,
    file,
    header,
    lineOf,
    statement,
    definition,
    checks: checksOf(parts),
  };
}

async function loadCodeModel(
  source: CodeModelFile,
  known: ReadonlySet<string>,
  timezone: string,
): Promise<Model> {
  const { name, file, text } = source;
  const code = await source.load();
  const lines = text.split('\n');
  const lineOf = ([key]: readonly PropertyKey[]) =>
    Math.max(1, lines.findIndex((line) => line.includes(`${String(key)}:`)) + 1);

  const unknown = code.inputs.find((input) => !known.has(input));
  if (unknown !== undefined) {
    throw new MwError('UNKNOWN_TABLE', `no table named ${unknown}`, {
      file,
      line: lineOf(['input']),
      hint: didYouMean(unknown, known),
    });
  }
  let header;
  try {
    header = readYaml(JSON.stringify(code.header ?? {}), headerSchema, { file }).value;
  } catch (cause) {
    const { problem } = cause as MwError;
    throw new MwError('BAD_HEADER', problem, { file, line: lineOf(problem.split(/[.:]/)), cause });
  }
  const tables = new Map(code.inputs.map((input) => [input, lineOf(['input'])]));
  return {
    name,
    file,
    header,
    lineOf,
    code,
    sql: '',
    statement: { tables, fingerprint: code.fingerprint, nodes: [] },
    definition: fingerprintOf(code.fingerprint, timezone),
    checks: checksOf({ value: header, lineOf }),
  };
}
