/** Finds the tables, macros and variables that checks name. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { didYouMean, withDetails, withLocation } from '@mw/partitioned-store/internal';
import { usesOf, type Library } from '../model/macros/macro.js';
import { nameOf, tokensOf } from '../model/macros/tokens.js';
import { hideSecrets, withoutSecrets } from '../model/secrets.js';
import type { Located } from '../model/sql-file.js';
import { fingerprintOf, readStatement } from '../model/statement.js';
import { checksOf, type Check, type DeclaredChecks, type Subject } from './check.js';

/** A check's condition as a statement on the check's own line. */
export function locatedCheck({ name, file, library }: Subject, check: Check): Located {
  const sql = `${'\n'.repeat(check.line - 1)}select ${check.condition ?? 'true'}`;
  return { name, file, library, sql, statement: { macros: check.macros ?? [] } };
}

/** Gives each check the macros and variables that it uses, and a key that covers them. */
export async function linkChecks(
  session: Session,
  subject: Subject,
  known: ReadonlySet<string>,
): Promise<Check[]> {
  const isShared = (name: string) => name.startsWith('$') || subject.library?.has(name);
  const linked: Check[] = [];
  for (const check of subject.checks) {
    if (check.kind === 'references' && !known.has(check.table)) {
      const place = { file: subject.file, line: check.line, hint: didYouMean(check.table, known) };
      throw new MwError('UNKNOWN_TABLE', `no table named ${check.table}`, place);
    }
    // Most checks use none, and a build with nothing to do need not parse those.
    const { macros } = tokensOf(check.condition ?? '')
      .map(nameOf)
      .some(isShared)
      ? await readStatement(session, locatedCheck(subject, check), known)
      : { macros: [] };
    if (macros.length === 0) linked.push(check);
    else {
      // The statements that run a check are longer than its condition.
      const placed = macros.map((macro) => ({ ...macro, at: macro.at + CHECK_SQL_BYTES }));
      const key = `${check.key}${USES_MARK}${fingerprintOf(usesOf(macros))}`;
      linked.push({ ...check, macros: placed, key });
    }
  }
  return linked;
}

const CHECK_SQL_BYTES = 1 << 16;
const USES_MARK = ' using ';

/** Whether two keys are of one check, whatever its macros and variables were. */
export function isSameCheck(a: string, b: string): boolean {
  const own = (key: string) => key.slice(0, key.lastIndexOf(USES_MARK));
  return a.includes(USES_MARK) && own(a) === own(b);
}

/** A source's checks, or why they can't be read. */
export async function sourceSubject(
  session: Session,
  name: string,
  { file = name, list, lineOf = () => 1, secrets }: DeclaredChecks,
  library: Library,
  known: ReadonlySet<string>,
): Promise<Subject | MwError> {
  const value = { checks: [...list] };
  // Keys are stored, and a declaration may hold a secret.
  const checks = checksOf({ value, lineOf: ([, index]) => lineOf(Number(index)) }).map((check) => ({
    ...check,
    name: hideSecrets(check.name, secrets),
    key: fingerprintOf(check.key),
  }));
  const subject = { name, file, library, secrets, checks };
  try {
    return { ...subject, checks: await linkChecks(session, subject, known) };
  } catch (cause) {
    session.signal?.throwIfAborted();
    const error = withoutSecrets(withLocation(cause, { file }), secrets);
    return withDetails(error, { ...error.place, table: name });
  }
}
