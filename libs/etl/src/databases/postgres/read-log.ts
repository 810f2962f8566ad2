/** Reads a slot's changes into a spool for each table. The slot stays where it is. */
import { literal } from '@mw/partitioned-store/duckdb/internal';
import type { Client } from 'pg';
import { changeMark, type Changes } from '../changes.js';
import type { MatchedTable } from '../match-table.js';
import { Spool } from '../spool.js';
import { copyOut } from './connect.js';
import { decodeMessage, type RowMessage, type Tuple } from './pgoutput.js';
import { PUBLICATION } from './publication.js';
import { offsetOf, type Position } from './slot.js';

/** A table whose stored rows are at `position`. */
export interface FollowedTable {
  readonly table: MatchedTable;
  readonly id: number;
  readonly position: Position;
}

/** One table's changes, as they arrive. */
class ChangeLog implements Changes {
  readonly spool: Spool;
  readonly start: bigint;
  count = 0;
  truncatedAt: number | undefined;
  lacksValues = false;
  isIncomplete = false;
  /** Where each column that is read is in the log's tuples. */
  places: readonly number[] = [];

  constructor(
    readonly followed: FollowedTable,
    scratch: string,
  ) {
    this.spool = new Spool(scratch);
    this.start = offsetOf(followed.position);
  }

  add(message: RowMessage): void {
    const { columns } = this.followed.table;
    const pick = (tuple: Tuple | undefined) => tuple && this.places.map((place) => tuple[place]);
    const before = pick(message.before);
    // The old row's NULLs say nothing: it may have only its key.
    const after = pick(message.after)?.map((cell, n) =>
      cell === undefined ? (before?.[n] ?? undefined) : cell,
    );
    const isMoved = columns.some(({ isKey }, n) => isKey && before?.[n] !== after?.[n]);
    const removes = before !== undefined && (!after || isMoved);
    const lacks = after?.includes(undefined) ?? false;
    const isNamed = (tuple: Tuple) => columns.every(({ isKey }, n) => !isKey || tuple[n] != null);
    this.lacksValues ||= lacks;
    this.isIncomplete ||=
      this.places.includes(-1) ||
      (removes && (lacks || !isNamed(before))) ||
      (after !== undefined && !isNamed(after));
    if (removes) this.#write(before, true);
    if (after) this.#write(after, false);
  }

  #write(tuple: Tuple, isDelete: boolean): void {
    const cells = tuple.map((cell) => cell ?? null);
    this.spool.add(changeMark(++this.count, isDelete, tuple), cells);
  }
}

/** The changes that were committed after each table's position and before `end`. */
export async function readLog(
  client: Client,
  { slot, end, scratch }: { slot: string; end: Position; scratch: string },
  tables: readonly FollowedTable[],
): Promise<Changes[]> {
  const logs = tables.map((table) => new ChangeLog(table, scratch));
  const stop = offsetOf(end);
  const read = async () => {
    const query = `select encode(data, 'hex') from pg_logical_slot_peek_binary_changes(${literal(slot)},
      ${literal(end)}, null, 'proto_version', '1', 'publication_names', ${literal(PUBLICATION)})`;
    let commit = 0n;
    for await (const lines of linesOf(await copyOut(client, query))) {
      for (const line of lines) {
        const message = decodeMessage(Buffer.from(line, 'hex'));
        if (message?.kind === 'begin') commit = message.commitOffset;
        for (const log of logs) {
          const { id, table } = log.followed;
          if (message?.kind === 'relation' && message.id === id)
            log.places = table.columns.map(({ remote }) => message.columns.indexOf(remote.name));
          if (commit < log.start || commit >= stop) continue;
          if (message?.kind === 'row' && message.id === id) log.add(message);
          if (message?.kind === 'truncate' && message.ids.includes(id))
            log.truncatedAt = ++log.count;
        }
      }
      for (const { spool } of logs) if (spool.isFull) await spool.flush();
    }
  };
  const fillFrom = (n: number): Promise<void> =>
    logs[n]?.spool.fill(() => fillFrom(n + 1)) ?? read();
  await fillFrom(0);
  return logs;
}

async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string[]> {
  let open = '';
  for await (const chunk of chunks) {
    const lines = chunk.toString('latin1').split('\n');
    lines[0] = open + (lines[0] ?? '');
    open = lines.pop() ?? '';
    yield lines;
  }
}
