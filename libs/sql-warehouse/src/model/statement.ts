/** One `SELECT`, from DuckDB's parser. */
import { createHash } from 'node:crypto';
import { MwError } from '@mw/partitioned-store';
import { SqlError, type Session } from '@mw/partitioned-store/duckdb';
import { nodesOf, parseSql, type TreeNode } from '@mw/partitioned-store/duckdb/internal';
import { usesOf } from './macros/macro.js';
import { findReads, ONE_SELECT, type Reads } from './reads.js';
import { locate } from './locate.js';
import { lineAt, type Located } from './sql-file.js';

export { offsetOf } from './sql-file.js';

interface Select {
  /** The same for statements that differ only in comments, spacing and the case of keywords. */
  readonly fingerprint: string;
  /** The parse tree, flattened. */
  readonly nodes: readonly TreeNode[];
}

/** Its `fingerprint` covers the macros and variables that it uses. */
export interface Statement extends Select, Reads {
  /** The fingerprint of its own text. */
  readonly ownFingerprint: string;
}

export function fingerprintOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

export async function parseSelect(session: Session, source: Located): Promise<Select> {
  const { sql, file } = source;
  const refuse = (hint?: string) =>
    new MwError('NOT_A_SELECT', ONE_SELECT, { file, line: lineAt(sql, undefined), hint });
  const { statements, json } = await parseSql(session, sql).catch((error: unknown) => {
    session.signal?.throwIfAborted();
    if (!(error instanceof SqlError) || error.facts.error_type === 'parser')
      throw locate(error, source);
    throw refuse(
      /\bpivot\b/i.test(sql) ? 'A PIVOT must list its values: ON x IN (...).' : undefined,
    );
  });
  if (statements.length !== 1) throw refuse();
  const fingerprint = fingerprintOf(json.replace(/"query_location(_length)?":\d+/g, ''));
  return { fingerprint, nodes: nodesOf(statements) };
}

/** @param known Every table that it may read. */
export async function readStatement(
  session: Session,
  source: Located,
  known: ReadonlySet<string>,
): Promise<Statement> {
  const { nodes, fingerprint: own } = await parseSelect(session, source);
  const { tables, macros } = findReads(source, nodes, known);
  const fingerprint = macros.length > 0 ? fingerprintOf(own, usesOf(macros)) : own;
  return { tables, macros, nodes, fingerprint, ownFingerprint: own };
}
