/** Reads counts, partitions and examples from the rows that `findDifferingRows` found. */
import type { PartitionKey, Shape } from '@mw/partitioned-store';
import type { Row, Session, Value } from '@mw/partitioned-store/duckdb';
import { toRow } from '@mw/partitioned-store/duckdb/internal';
import { sortKeys } from '@mw/partitioned-store/internal';
import type { Both, ColumnPair, When } from './columns.js';
import type { ExampleRows } from './result.js';
import type { DifferingRows } from './rows.js';

type Kind = keyof ExampleRows;

/** The number of rows of each kind, and of changed rows for each column. */
export async function countMatches(
  session: Session,
  { compared }: DifferingRows,
  pairs: readonly ColumnPair[],
  key: readonly ColumnPair[],
): Promise<Record<Kind, number> & { changedIn: Map<ColumnPair, number> }> {
  const mayChange = key.length > 0 ? pairs.filter((pair) => !key.includes(pair)) : [];
  const count = (name: string, condition: string) =>
    `coalesce(sum(if(${condition}, copies, 0)), 0)::double as ${name}`;
  const list = [
    ...['added', 'removed', 'changed'].map((kind) => count(kind, `kind = '${kind}'`)),
    ...mayChange
      .map(compared)
      .map((c) => count(c, `kind = 'changed' and before.${c} is distinct from after.${c}`)),
  ];
  const row = await session.row<Record<Kind, number> & Record<string, number>>(
    `select ${list.join(', ')} from matches`,
  );
  return {
    added: row.added,
    removed: row.removed,
    changed: row.changed,
    changedIn: new Map(mayChange.map((pair) => [pair, row[compared(pair)] ?? 0])),
  };
}

/** The values that the differing rows have in this column of `surplus`. */
export async function partitionsOf(session: Session, column: string): Promise<PartitionKey[]> {
  const rows = await session.rows<{ key: PartitionKey }>(
    `select key::varchar as key from (select distinct ${column} as key from surplus)`,
  );
  return sortKeys(rows.map(({ key }) => key));
}

/** The first rows of each kind, in the order of the columns `order`. */
export async function readExamples(
  session: Session,
  { compared, valueOf }: DifferingRows,
  shapes: Both<Shape>,
  order: readonly ColumnPair[],
  wanted: (kind: Kind) => number,
): Promise<ExampleRows> {
  const read = async (kind: Kind, sides: readonly [When, ...When[]]) => {
    if (wanted(kind) === 0) return [];
    const list = sides.map((when) => {
      const fields = shapes[when].columns.map((each, n) => `v${n}: ${when}.${valueOf(when, each)}`);
      return `{${fields.join(', ')}} as ${when}_row`;
    });
    const by = [...new Set(order)].map((pair) => `${sides[0]}.${compared(pair)}`).join(', ');
    const rows = await session.rows<Record<`${When}_row`, Record<string, Value>>>(
      `select ${list.join(', ')} from matches where kind = '${kind}'
       order by ${by || 'all'} limit ${wanted(kind)}`,
    );
    return rows.map(
      (row) =>
        (when: When): Row =>
          toRow(shapes[when].columns, Object.values(row[`${when}_row`])),
    );
  };
  return {
    added: (await read('added', ['after'])).map((row) => row('after')),
    removed: (await read('removed', ['before'])).map((row) => row('before')),
    changed: (await read('changed', ['after', 'before'])).map((row) => ({
      before: row('before'),
      after: row('after'),
    })),
  };
}
