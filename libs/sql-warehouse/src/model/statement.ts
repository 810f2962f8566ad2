/** What a `SELECT` reads, from DuckDB's parser. It may read warehouse tables and nothing else. */
import { createHash } from 'node:crypto';
import { MwError, type ErrorCode } from '@mw/partitioned-store';
import { SqlError, type Session } from '@mw/partitioned-store/duckdb';
import { nodesOf, parseSql, type TreeNode } from '@mw/partitioned-store/duckdb/internal';
import { didYouMean } from '@mw/partitioned-store/internal';
import { lineAt, locate, type Located } from './sql-file.js';

export interface Statement {
  /** Each table that it reads, with the line that first names it. */
  readonly tables: ReadonlyMap<string, number>;
  /** The same for statements that differ only in comments, spacing and the case of keywords. */
  readonly fingerprint: string;
  /** The parse tree, flattened. */
  readonly nodes: readonly TreeNode[];
}

/** These make rows from their arguments alone. */
const PURE_TABLE_FUNCTIONS: ReadonlySet<string> = new Set([
  'range',
  'generate_series',
  'unnest',
  'json_each',
  'json_tree',
  'repeat',
  'repeat_row',
]);

const QUERY_NODES = ['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'CTE_NODE'];
const ONE_SELECT = 'this must be one SELECT statement';
const USE_A_SOURCE = 'Only warehouse tables can be read. Load files through a source (mw add).';

export function offsetOf({ query_location: offset }: TreeNode): number | undefined {
  return Number.isSafeInteger(offset) ? (offset as number) : undefined;
}

export function fingerprintOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

export async function readStatement(
  session: Session,
  source: Located,
  known: ReadonlySet<string>,
): Promise<Statement> {
  const { sql, file } = source;
  const refuse = (code: ErrorCode, problem: string, node: TreeNode, hint?: string) =>
    new MwError(code, problem, { file, line: lineAt(sql, offsetOf(node)), hint });

  const { statements, json } = await parseSql(session, sql).catch((error: unknown) => {
    session.signal?.throwIfAborted();
    if (!(error instanceof SqlError) || error.facts.error_type === 'parser')
      throw locate(error, source);
    const hint = /\bpivot\b/i.test(sql)
      ? 'A PIVOT must list its values: ON x IN (...).'
      : undefined;
    throw refuse('NOT_A_SELECT', ONE_SELECT, {}, hint);
  });
  if (statements.length !== 1) throw refuse('NOT_A_SELECT', ONE_SELECT, {});

  const nodes = nodesOf(statements);
  const ctes = nodes.flatMap(
    (node) => (node.cte_map as { map?: { key: string }[] } | undefined)?.map ?? [],
  );
  const local = new Set(ctes.map(({ key }) => key.toLowerCase()));
  const tables = new Map<string, number>();
  for (const node of nodes) {
    const type = typeof node.type === 'string' ? node.type : '';
    if (type.endsWith('_NODE') && !QUERY_NODES.includes(type))
      throw refuse('NOT_A_SELECT', ONE_SELECT, node);
    if (type === 'SHOW_REF' && !node.query)
      throw refuse('NOT_A_SELECT', ONE_SELECT, node, 'mw tables lists the tables.');
    if (type === 'TABLE_FUNCTION') {
      const name = String((node.function as TreeNode).function_name).toLowerCase();
      if (!PURE_TABLE_FUNCTIONS.has(name)) {
        throw refuse(
          'READS_FILES',
          `the table function ${name} is not allowed`,
          node,
          USE_A_SOURCE,
        );
      }
    }
    if (type !== 'BASE_TABLE') continue;

    const written = (node.qualified_name as { path: string[] }).path.join('.');
    const name = written.toLowerCase();
    if (node.schema_name === '' && local.has(name)) continue;
    if (node.schema_name === '' && /[./\\]/.test(name)) {
      const hint = known.has(name)
        ? `Write ${name} without quotes around the whole name.`
        : USE_A_SOURCE;
      throw refuse('READS_FILES', `${written} would be read as a file`, node, hint);
    }
    if (!known.has(name)) {
      const elsewhere = [...known].find((table) => table.endsWith(`.${name.replace(/.*\./, '')}`));
      const hint =
        didYouMean(name, [...known, ...local]) ?? (elsewhere && `Did you mean ${elsewhere}?`);
      throw refuse('UNKNOWN_TABLE', `no table named ${written}`, node, hint);
    }
    if (!tables.has(name)) tables.set(name, lineAt(sql, offsetOf(node)));
  }
  const fingerprint = fingerprintOf(json.replace(/"query_location(_length)?":\d+/g, ''));
  return { tables, fingerprint, nodes };
}
