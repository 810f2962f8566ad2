/** A logical replication slot, which keeps the log from the position that was last confirmed. */
import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { MwError } from '@mw/partitioned-store';
import { identifier, literal } from '@mw/partitioned-store/duckdb/internal';
import type { Client } from 'pg';
import type { ServerAddress } from '../address.js';
import { codeOf } from '../reader.js';
import { connect, disconnect, rowsOf } from './connect.js';

/** A place in the log, such as `16/B374D848`. Rows at a position have each commit before it. */
export type Position = string;

/** A position as a number of bytes. */
export function offsetOf(position: Position): bigint {
  const [high = '', low = ''] = position.split('/');
  return (BigInt(`0x${high}`) << 32n) + BigInt(`0x${low}`);
}

/** The earliest of some positions. */
export const earliest = (positions: readonly Position[]): Position | undefined =>
  positions.toSorted((a, b) => Number(offsetOf(a) - offsetOf(b)))[0];

const END = `case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_flush_lsn() end`;
const IN_USE = '55006';
const NO_SUCH_OBJECT = '42704';
const PATIENCE_MS = 60_000;

/** What a slot has. */
export interface SlotState {
  /** It has no commit before this. Null while the slot is being made. */
  readonly confirmed: Position | null;
  /** The server has removed log that it needed. */
  readonly isLost: boolean;
  readonly heldBytes: number;
}

/** Undefined if this database has no such slot. */
export async function slotState(client: Client, slot: string): Promise<SlotState | undefined> {
  const sql = `select confirmed_flush_lsn::text as confirmed,
      coalesce(wal_status = 'lost', not active) as "isLost",
      coalesce((${END}) - restart_lsn, 0)::float8 as "heldBytes"
    from pg_replication_slots where slot_name = $1 and database = current_database()`;
  return (await rowsOf<SlotState>(client, sql, [slot]))[0];
}

/** Throws unless the server keeps a logical log. */
export async function checkWalLevel(client: Client): Promise<void> {
  const [row] = await rowsOf<{ wal_level: string }>(client, 'show wal_level');
  if (row?.wal_level === 'logical') return;
  throw new MwError('NO_REPLICATION', "the server's wal_level is not logical", {
    hint: 'Run this, and restart the server:\n  alter system set wal_level = logical;',
  });
}

/** The end of the log that is safely on disk. */
export async function endOfLog(client: Client): Promise<Position> {
  const [row] = await rowsOf<{ position: Position }>(client, `select (${END})::text as position`);
  return row?.position ?? '0/0';
}

/** One connection uses a slot at a time, and that of a killed build may take a moment to go. */
export async function whenFree<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (const since = Date.now(); ; await setTimeout(200, undefined, { signal })) {
    try {
      return await work();
    } catch (error) {
      if (codeOf(error) !== IN_USE || Date.now() - since > PATIENCE_MS) throw error;
    }
  }
}

/** Lets the server remove the log before `position`. */
export async function confirm(
  client: Client,
  slot: string,
  position: Position,
  signal?: AbortSignal,
): Promise<void> {
  const sql = `select pg_replication_slot_advance(slot_name, $2) from pg_replication_slots
    where slot_name = $1 and confirmed_flush_lsn < $2`;
  await whenFree(() => client.query(sql, [slot, position]), signal);
}

/** Removes a slot, if it is there. */
export async function dropSlot(client: Client, slot: string, signal?: AbortSignal): Promise<void> {
  const sql = `select pg_drop_replication_slot(slot_name) from pg_replication_slots
    where slot_name = $1 and database = current_database()`;
  await whenFree(() => client.query(sql, [slot]), signal).catch((error: unknown) => {
    if (codeOf(error) !== NO_SUCH_OBJECT) throw error;
  });
}

/**
 * Makes the transaction that `client` has just begun see the database at a known position. Only a new
 * slot can tell one. The server waits for the writing transactions that are open to end.
 * @param slot The slot to create. Without it, a temporary one is used.
 */
export async function pinSnapshot(
  client: Client,
  address: ServerAddress,
  { slot, signal }: { slot?: string; signal?: AbortSignal },
): Promise<Position> {
  const name = slot ? identifier(slot) : `mw_snapshot_${randomBytes(8).toString('hex')} TEMPORARY`;
  const exporter = await connect(address, { replication: true, signal });
  try {
    const [made] = await rowsOf<{ consistent_point: Position; snapshot_name: string }>(
      exporter,
      `CREATE_REPLICATION_SLOT ${name} LOGICAL pgoutput EXPORT_SNAPSHOT`,
    );
    if (!made) throw new TypeError('the server made no slot');
    await client.query(`set transaction snapshot ${literal(made.snapshot_name)}`);
    return made.consistent_point;
  } catch (error) {
    if (codeOf(error) !== '42710') throw error;
    throw new MwError('CONFLICT', 'another build has just made the replication slot');
  } finally {
    await disconnect(exporter);
  }
}
