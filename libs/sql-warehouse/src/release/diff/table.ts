/** Compares two versions of one table. */
import type { Column, FileSet, PartitionKey } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { sqlType } from '@mw/partitioned-store/duckdb/internal';
import { checkFile, countRows } from '@mw/partitioned-store/internal';
import { isNumeric, isRetyped, pairColumns, sameName } from './columns.js';
import type { Both, ColumnPair } from './columns.js';
import { withoutEqualFiles, type Digested } from './files.js';
import { countMatches, partitionsOf, readExamples } from './matches.js';
import type { ColumnDiff, SumChange, TableDiff } from './result.js';
import { findDifferingRows } from './rows.js';
import { findSumChanges } from './sums.js';

/** One table of a diff. At least one side has it. */
export interface TableToCompare extends Both<Digested | undefined> {
  readonly name: string;
  /** Called only if some rows must be read. */
  readonly findKey: () => Promise<readonly string[]>;
  readonly examples: number;
}

interface RowChanges extends Pick<TableDiff, 'added' | 'removed' | 'changed' | 'examples'> {
  readonly key?: readonly string[];
  readonly partitions?: readonly PartitionKey[];
  readonly changedIn: ReadonlyMap<ColumnPair, number>;
  readonly sums: ReadonlyMap<ColumnPair, SumChange>;
}

/** These say where a source's row came from, so their sums mean nothing. */
const POSITIONS = ['_row', '_file_version'];

const NO_CHANGES: RowChanges = {
  added: 0,
  removed: 0,
  changed: 0,
  examples: { added: [], removed: [], changed: [] },
  changedIn: new Map(),
  sums: new Map(),
};

/** Undefined if they are equal. */
export async function diffTable(
  session: Session,
  table: TableToCompare,
): Promise<TableDiff | undefined> {
  const empty = { ...((table.before ?? table.after) as Digested), files: [] };
  const whole = { before: table.before ?? empty, after: table.after ?? empty };
  const pairs = pairColumns(whole.before.columns, whole.after.columns);
  const { changedIn, sums, examples, ...found } = await compareRows(session, table, whole, pairs);
  const { added, removed, changed, ...how } = found;

  const status = !table.before ? 'added' : !table.after ? 'removed' : 'changed';
  const columns = [
    ...(table.after?.columns ?? []).flatMap((column) => {
      const pair = table.before && pairs.find(({ after }) => after === column);
      return pair ? changeOf(pair, changedIn.get(pair), sums.get(pair)) : oneSided(column, 'added');
    }),
    ...(table.before?.columns ?? [])
      .filter((column) => !table.after || !pairs.some(({ before }) => before === column))
      .map((column) => oneSided(column, 'removed')),
  ];
  const partitionBy = { before: whole.before.partitionBy, after: whole.after.partitionBy };
  const isRepartitioned = partitionBy.before.join() !== partitionBy.after.join();
  if (added + removed + changed + columns.length === 0 && !isRepartitioned) return undefined;

  const rows = await countOf(session, whole.after);
  return {
    name: table.name,
    added,
    removed,
    changed,
    status,
    rows: { before: rows - added + removed, after: rows },
    ...how,
    ...(isRepartitioned && { partitionBy }),
    columns,
    examples,
  };
}

function oneSided({ name, type }: Column, status: 'added' | 'removed'): ColumnDiff {
  return { name, status, type: sqlType(type), changed: 0 };
}

function changeOf(pair: ColumnPair, changed = 0, sum: SumChange | undefined): ColumnDiff[] {
  const { before, after } = pair;
  const differences = {
    ...(isRetyped(pair) && { previousType: sqlType(before.type) }),
    ...(before.name !== after.name && { previousName: before.name }),
    ...(sum && { sum }),
  };
  if (changed === 0 && Object.keys(differences).length === 0) return [];
  const type = sqlType(after.type);
  return [{ name: after.name, status: 'changed', type, changed, ...differences }];
}

async function countOf(session: Session, table: FileSet): Promise<number> {
  const sql = () => `select count(*)::double as n from (${scanSql(table)})`;
  return countRows(table.files) ?? (await session.row<{ n: number }>(sql())).n;
}

async function compareRows(
  session: Session,
  table: TableToCompare,
  whole: Both<Digested>,
  pairs: readonly ColumnPair[],
): Promise<RowChanges> {
  const read = withoutEqualFiles(whole, pairs);
  const fileCount = ({ before, after }: Both<FileSet>) => before.files.length + after.files.length;
  if (fileCount(read) === 0) return NO_CHANGES;
  for (const { dir, files } of Object.values(read)) for (const file of files) checkFile(dir, file);

  const pairNamed = (name: string) => pairs.find(({ after }) => sameName(after.name, name));
  const declared = (await table.findKey()).map(pairNamed);
  const key = declared.every((pair) => pair !== undefined) ? declared : [];
  const rows = await findDifferingRows(session, read, pairs, key);
  const { changedIn, ...counts } = await countMatches(session, rows, pairs, key);
  if (counts.added + counts.removed + counts.changed === 0) return NO_CHANGES;

  const summed = pairs
    .filter((pair) => isNumeric(pair.before) && isNumeric(pair.after) && !key.includes(pair))
    .filter(({ after }) => !POSITIONS.includes(after.name));
  const totals = fileCount(read) === fileCount(whole) ? whole : undefined;
  const [partition] = whole.after.partitionBy;
  const partitionPair = partition === whole.before.partitionBy[0] && pairNamed(partition ?? '');
  return {
    ...counts,
    ...(key.length > 0 && { key: key.map(({ after }) => after.name) }),
    ...(partitionPair && { partitions: await partitionsOf(session, rows.compared(partitionPair)) }),
    changedIn,
    sums: await findSumChanges(session, rows, table.before && table.after ? summed : [], totals),
    examples: await readExamples(session, rows, whole, [...key, ...pairs], (kind) =>
      Math.min(counts[kind], table.examples),
    ),
  };
}
