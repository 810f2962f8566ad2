/** Reads a model's file, whether it holds SQL or code, into a {@link Model}. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { didYouMean, tableNameProblem } from '@mw/partitioned-store/internal';
import { linkChecks } from '../check/link-checks.js';
import { usesOf, type Library } from './macros/macro.js';
import { withVariableCalls } from './macros/variables.js';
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
  library: Library,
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
      : await parseSqlModel(session, source, known, library);
  return { ...model, library, checks: await linkChecks(session, { ...model, library }, known) };
}

async function parseSqlModel(
  session: Session,
  source: SqlFile,
  known: ReadonlySet<string>,
  library: Library,
): Promise<Model> {
  const parts = splitHeader(source, headerSchema);
  const { file, value: header, lineOf } = parts;
  const sql = withVariableCalls(parts.sql);
  const statement = await readStatement(session, { name: source.name, sql, file, library }, known);
  const settings = [
    header.partition?.toLowerCase(),
    session.timezone,
    ...volatileSalt(sql.replace(/--.*|\/\*[^]*?\*\//g, '')),
  ];
  const uses = {
    'its SQL, its partition or the time zone': fingerprintOf(statement.ownFingerprint, ...settings),
    ...usesOf(statement.macros),
  };
  return {
    name: source.name,
    sql,
    file,
    header,
    lineOf,
    statement,
    definition: fingerprintOf(statement.fingerprint, ...settings),
    ...(statement.macros.length > 0 && { uses }),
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
    statement: {
      tables,
      fingerprint: code.fingerprint,
      ownFingerprint: code.fingerprint,
      nodes: [],
      macros: [],
    },
    definition: fingerprintOf(code.fingerprint, timezone),
    checks: checksOf({ value: header, lineOf }),
  };
}
