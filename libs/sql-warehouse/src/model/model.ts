import { MwError, type Shape } from '@mw/partitioned-store';
import { didYouMean, tableNameProblem } from '@mw/partitioned-store/internal';
import type { Session } from '@mw/partitioned-store/duckdb';
import { checksOf, columnNamed, type Check } from '../check/check.js';
import { volatileSalt } from '../plan/clock.js';
import { headerSchema, type Header } from './header.js';
import { loadCodeModel, type CodeModel, type CodeModelFile } from './code-model.js';
import { splitHeader, type Located, type SqlFile } from './sql-file.js';
import { fingerprintOf, readStatement, type Statement } from './statement.js';
import type { Yaml } from './yaml.js';

/** A model whose header and SQL have been parsed. Nothing is known yet of its columns. */
export interface Model extends Located {
  readonly name: string;
  readonly header: Header;
  readonly lineOf: Yaml<Header>['lineOf'];
  readonly statement: Statement;
  /** Changes when the same inputs could give other rows. */
  readonly definition: string;
  readonly checks: readonly Check[];
  /** Set for a model that is made by code. It has no SQL. */
  readonly code?: CodeModel;
}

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
      : await parseSql(session, source, known);
  for (const check of model.checks) {
    if (check.kind !== 'references' || known.has(check.table)) continue;
    const place = { file: model.file, line: check.line, hint: didYouMean(check.table, known) };
    throw new MwError('UNKNOWN_TABLE', `no table named ${check.table}`, place);
  }
  return model;
}

async function parseSql(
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

/** Refuses a header that names a column which the model doesn't give. */
export function checkHeaderColumns({ file, header, lineOf, checks }: Model, shape: Shape): void {
  for (const column of Object.keys(header.columns ?? {})) {
    columnNamed(shape, column, { file, line: lineOf(['columns', column]) });
  }
  for (const { columns, line } of checks) {
    for (const column of columns) columnNamed(shape, column, { file, line });
  }
}
