/** SQL that puts the rows of a keyed source in order, and picks each key's newest. */
import { MwError, type FileSet, type Shape } from '@mw/partitioned-store';
import { scanSql, SqlError, type Session } from '@mw/partitioned-store/duckdb';
import { emptySql, identifier, nodesOf, parseSql } from '@mw/partitioned-store/duckdb/internal';
import type { Ledger } from '../table/ledger.js';
import { hasKeyIn, listOf } from './staging.js';
import type { KeyRule } from './state.js';

/** Queries over the rows of some keys. With no `keys`, they are over all. */
export interface Ordered {
  /** The newest row of each key, unless that is a delete marker. */
  readonly newest: (keys: string | undefined) => string;
  /** Each row that held for some time, with its span. Absent unless `newest` is a timestamp. */
  readonly events?: (keys: string | undefined) => string;
}

/** @param rows All that a source has loaded. */
export function orderRows(rows: FileSet, { generations }: Ledger, rule: KeyRule): Ordered {
  const { key, newest, deleted = 'false' } = rule;
  const generationOf = ({ path }: { path: string }) => generations[path] ?? 0;
  const parts = [...new Set([0, ...rows.files.map(generationOf)])].map((generation) => {
    const files = rows.files.filter((file) => generationOf(file) === generation);
    return `select *, ${generation} as "mw$generation" from (${scanSql({ ...rows, files })})`;
  });
  const all = (keys: string | undefined) =>
    `(${parts.join(' union all ')}) where ${hasKeyIn(key, keys)}`;
  const order = [...(newest === undefined ? [] : [newest]), '_file', 'mw$generation', '_row']
    .map((name) => `${identifier(name)} desc nulls last`)
    .join(', ');
  const window = `(partition by ${listOf(key)} order by ${order})`;
  const isDeleted = `((${deleted}\n) is true)`;
  const time = rows.columns.find(({ name, type }) => name === newest && type === 'timestamp');
  return {
    newest: (keys) => `select * exclude ("mw$generation") from ${all(keys)}
      qualify row_number() over ${window} = 1 and not ${isDeleted}`,
    events:
      time &&
      ((keys) => `select *, ${isDeleted} as "mw$deleted", ${identifier(time.name)} as valid_from,
          lag(${identifier(time.name)}) over ${window} as valid_to
        from ${all(keys)}
        qualify row_number() over ${window} = 1 or valid_to is distinct from valid_from`),
  };
}

/** Throws unless `deleted` is a condition on one row of a table. */
export async function checkDeleted(session: Session, { columns }: Shape, deleted: string) {
  const fault = (problem: string) =>
    new MwError('BAD_SOURCE', `deleted: ${problem}`, {
      hint: "Write a condition on the source's columns, such as op = 'd'.",
    });
  try {
    const { statements } = await parseSql(session, `select ${deleted}`);
    if (nodesOf(statements).filter(({ type }) => type === 'SELECT_NODE').length > 1)
      throw fault('it must be one expression over one row');
    const [result] = await session.describe(
      `select try((${deleted}\n)) from (${emptySql(columns)})`,
    );
    const type = result?.type.toString() ?? '';
    if (type !== 'BOOLEAN') throw fault(`it gives ${type}, and not true or false`);
  } catch (error) {
    throw error instanceof SqlError ? fault(error.problem) : error;
  }
}
