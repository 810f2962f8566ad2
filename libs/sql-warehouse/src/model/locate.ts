/** Gives an error of DuckDB its file and line, in a model or query or in a macro that it calls. */
import { MwError } from '@mw/partitioned-store';
import { SqlError } from '@mw/partitioned-store/duckdb';
import { didYouMean, withDetails, withLocation } from '@mw/partitioned-store/internal';
import { expressionOf, labelOf, macroAt, secretsOf } from './macros/macro.js';
import type { Library, Macro, UsedMacro } from './macros/macro.js';
import { withoutSecrets } from './secrets.js';
import { lineAt, offsetOf, type Located } from './sql-file.js';

/** Adds to an error inside a macro which SQL called it, and on which line. */
export function inMacro(error: MwError, macro: Macro, caller: Located, line: number): MwError {
  if (caller.file === '') return error;
  const place = `${caller.file}:${line}`;
  const by = caller.name === undefined ? place : `${caller.name} (${place})`;
  const problem = `in ${labelOf(macro)}, called by ${by}: ${error.problem}`;
  return withDetails(error, { ...error.place, problem });
}

/** The line in a macro's file of an offset inside that macro. */
export function lineInMacro({ sql, line, at }: UsedMacro, offset = at): number {
  return line - 1 + lineAt(sql, offset - at);
}

/** Adds the file and line to an error from running a file's SQL, or a macro that it calls. */
export function locate(error: unknown, source: Located): MwError {
  const { sql, file, library, statement: { macros = [] } = {} } = source;
  const secrets = secretsOf(macros);
  if (!(error instanceof SqlError))
    return withoutSecrets(withLocation(error, { file, line: lineAt(sql, undefined) }), secrets);

  const inside = placeInMacro(macros, error, sql);
  if (inside && inside.macro.kind !== 'variable') {
    const { macro, line } = inside;
    const found = explained(error, { file: macro.file, line }, macro.sql, library);
    return inMacro(withoutSecrets(found, secrets), macro, source, macro.calledOn);
  }
  const place = { file, line: inside?.macro.calledOn ?? lineAt(sql, error.offset) };
  const found = withoutSecrets(explained(error, place, sql, library), secrets);
  const suspects = macros.flatMap((each) =>
    each.file ? `${each.name} (${each.file}:${each.line})` : [],
  );
  if (error.offset !== undefined || error.code !== 'SQL' || suspects.length === 0) return found;
  const hint = `DuckDB gives no position. It may be in a macro: ${suspects.join(', ')}.`;
  return withDetails(found, { ...place, hint });
}

function placeInMacro(
  macros: readonly UsedMacro[],
  { offset, problem, facts }: SqlError,
  sql: string,
): { macro: UsedMacro; line: number } | undefined {
  const macro = macroAt(macros, offset);
  if (macro) return { macro, line: lineInMacro(macro, offset) };
  // A call of `error` has no offset, so look for its text.
  for (const each of offset === undefined ? macros : []) {
    const calls = [...each.sql.matchAll(/\berror\s*\(\s*'([^']+)/gi)];
    const call = calls.find(([, text = '']) => problem.startsWith(text));
    if (call)
      return {
        macro: each,
        line: each.line + each.sql.slice(0, call.index).split('\n').length - 1,
      };
  }
  // A cast that is the whole of a macro's body is given the offset of the call.
  if (offset === undefined || facts.exception_type !== 'Conversion') return undefined;
  const word = /^[\p{L}\p{N}_]+/u.exec(Buffer.from(sql).subarray(offset).toString())?.[0];
  const called = macros.find(({ name }) => name === word?.toLowerCase());
  const body = called?.forms[0]?.body;
  const cast = body && expressionOf(body);
  return called && body && cast?.class === 'CAST'
    ? { macro: called, line: lineAt(body.sql, offsetOf(cast)) }
    : undefined;
}

function explained(
  error: SqlError,
  at: { file: string; line: number },
  sql: string,
  library: Library | undefined,
): MwError {
  const { name, candidates, error_subtype: kind } = error.facts;
  const place = { ...at, cause: error };
  const isCall = kind === 'MISSING_ENTRY' && /function/i.test(error.facts.type ?? '');
  const near = isCall && name && !library?.has(name) && didYouMean(name, library?.keys() ?? []);
  if (near) return new MwError('UNKNOWN_MACRO', `no macro named ${name}`, { ...place, hint: near });
  if (kind === 'COLUMN_NOT_FOUND' && name) {
    const hint = candidates && `Did you mean ${candidates.split(',').slice(0, 3).join(' or ')}?`;
    return new MwError('UNKNOWN_COLUMN', `no column named ${name}`, { ...place, hint });
  }
  const isTemplate = error.facts.error_type === 'parser' && /\{[{%]/.test(sql);
  const hint = isTemplate
    ? "There is no Jinja here. In place of {{ ref('name') }}, write layer.name."
    : error.hint;
  return withDetails(error, { ...place, hint });
}
