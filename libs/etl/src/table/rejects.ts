/** Rejected rows: where they are in their file, and the table that keeps them. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { MwError } from '@mw/partitioned-store';
import type { DataFile, Shape } from '@mw/partitioned-store';
import { stage, type Session } from '@mw/partitioned-store/duckdb';
import { fileList, identifier, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { DATA_FOLDER } from '@mw/partitioned-store/internal';
import type { TextRecord } from '../formats/batch.js';
import { TOTALS, type RowRules } from '../rows/cast-rows.js';
import { explainCell, explainRepeatedTime } from '../rows/casts/explain.js';
import { REPEATED_TIME } from '../rows/file-spelling.js';

/** A row that was not loaded. */
export interface Reject {
  readonly _file: string;
  readonly _row: number;
  /** As an editor counts. */
  readonly line: number;
  /** NULL when the row as a whole is malformed. */
  readonly column_name: string | null;
  readonly reason: string;
  readonly raw: string;
}

/** The columns of every rejects table. */
export const REJECTS_SHAPE: Shape = {
  columns: [
    { name: '_file', type: 'string' },
    { name: '_row', type: 'long' },
    { name: 'line', type: 'long' },
    { name: 'column_name', type: 'string' },
    { name: 'reason', type: 'string' },
    { name: 'raw', type: 'string' },
  ],
  partitionBy: [],
};

const TOTAL_REASON = 'this row is the total of the others';

/** A file has more rejects than its source allows. Nothing was committed. */
export class TooManyRejects extends MwError {
  constructor(
    file: string,
    readonly count: number,
    rowsRead: number,
    limit: number | string,
    /** The first few. */
    readonly rejects: readonly Reject[],
  ) {
    const lines = rejects.map(({ line, column_name: column, reason }) => {
      return `\n  ${file}:${line}: ${column === null ? '' : `column ${column}: `}${reason}`;
    });
    const more = count > rejects.length ? `\n  and ${count - rejects.length} more` : '';
    const problem = `${count} of ${rowsRead} rows rejected, and max_rejects is ${limit}`;
    const advice = rejects.some(({ reason }) => reason === TOTAL_REASON)
      ? 'Give the source `totals: skip` to set totals aside, or `totals: keep` if they are data.'
      : 'Mend the file or the source, or raise max_rejects to set such rows aside.';
    super('TOO_MANY_REJECTS', problem + lines.join('') + more, {
      file,
      hint: `Nothing was loaded. ${advice}`,
    });
  }
}

/**
 * Finds bad rows in their file, and says what is wrong with each.
 * @param problems For each bad row's number, the index of its first bad column.
 */
export async function* describeRejects(
  path: string,
  batches: AsyncIterable<readonly TextRecord[]>,
  problems: ReadonlyMap<number, number>,
  { columns, mapping }: RowRules,
): AsyncGenerator<Reject> {
  let row = 0;
  let left = problems.size;
  for await (const records of batches) {
    for (const { line, raw, cells, fault, field } of records) {
      const problem = problems.get(++row);
      if (problem === undefined) continue;
      const column =
        columns[problem <= REPEATED_TIME ? REPEATED_TIME - problem : problem] ??
        columns.find(({ name }) => field !== undefined && mapping.declared.get(name) === field);
      const cell = cells[mapping.declared.get(column?.name ?? '') ?? -1] ?? '';
      let reason = 'it is required, and has no value';
      if (problem === TOTALS) reason = TOTAL_REASON;
      else if (fault) reason = fault;
      else if (problem <= REPEATED_TIME) reason = explainRepeatedTime(cell);
      else if (column && cell !== '' && column.type !== 'text') reason = explainCell(cell, column);
      else if (column?.sql)
        reason = `no ${column.type} comes of ${(column.shownSql ?? column.sql).trim()}`;
      yield { _file: path, _row: row, line, column_name: column?.name ?? null, reason, raw };
      if (--left === 0) return;
    }
  }
  throw new MwError('FILE_CHANGED', 'the file changed while it was read', { file: path });
}

/** Writes one file's rejects into the rejects table's folder, uncommitted. */
export async function stageRejects(
  session: Session,
  rejects: AsyncIterable<Reject>,
  to: { dir: string; scratch: string },
): Promise<DataFile | undefined> {
  const json = join(to.scratch, `${randomUUID()}.jsonl`);
  await pipeline(async function* () {
    for await (const reject of rejects) yield `${JSON.stringify(reject)}\n`;
  }, createWriteStream(json));
  const columns = REJECTS_SHAPE.columns.map((c) => `${identifier(c.name)}: '${sqlType(c.type)}'`);
  const sql = `from read_json(${fileList([json])}, format = 'newline_delimited',
    hive_partitioning = false, maximum_object_size = 67108864, columns = {${columns.join(', ')}})`;
  return (await stage(session, sql, { dir: to.dir, folder: DATA_FOLDER })).files[0];
}
