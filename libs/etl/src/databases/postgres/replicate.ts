/** Brings the tables of one database to one position in its log, each by changes or by a snapshot. */
import { MwError } from '@mw/partitioned-store';
import type { Client } from 'pg';
import type { ServerAddress } from '../address.js';
import type { Changes } from '../changes.js';
import { forSource, spoolTable, type DatabaseTarget, type Extract } from '../extract.js';
import { matchTable, type MatchedTable } from '../match-table.js';
import { codeOf } from '../reader.js';
import { checkPublished, type Published } from './publication.js';
import { readLog } from './read-log.js';
import { postgresReader } from './reader.js';
import { dropSlot, endOfLog, offsetOf, pinSnapshot, slotState, whenFree } from './slot.js';
import type { Position, SlotState } from './slot.js';

/** How to replicate. */
export interface Replication {
  readonly client: Client;
  readonly address: ServerAddress;
  readonly slot: string;
  readonly scratch: string;
  readonly full: boolean;
  /** No slot is made or removed, so a snapshot is only close to the position. */
  readonly preview: boolean;
  /** Whether some changes and the stored rows together give every value. */
  readonly canApply: (
    target: DatabaseTarget,
    table: MatchedTable,
    changes: Changes,
  ) => Promise<boolean>;
  readonly signal?: AbortSignal;
}

interface Step {
  readonly target: DatabaseTarget;
  readonly table: MatchedTable;
  readonly published?: Published;
  /** Set if its changes are read from here. Without it, it takes a snapshot. */
  readonly position?: Position;
  readonly why?: string;
}

const NEGLIGIBLE_BYTES = 1 << 16;

const startAgain = (problem: string) => new MwError('CONFLICT', problem);

/** Reads every target. A table whose changes turn out not to be enough takes a snapshot after all. */
export async function replicate(
  how: Replication,
  targets: readonly DatabaseTarget[],
): Promise<Extract[]> {
  const incomplete = new Set<DatabaseTarget>();
  for (;;) {
    const extracts = await readOnce(how, targets, incomplete);
    const before = incomplete.size;
    for (const { target, table, rows } of extracts)
      if ('count' in rows && !(await how.canApply(target, table, rows))) incomplete.add(target);
    if (incomplete.size === before) return extracts;
  }
}

async function readOnce(
  how: Replication,
  targets: readonly DatabaseTarget[],
  incomplete: ReadonlySet<DatabaseTarget>,
): Promise<Extract[]> {
  const { client, address, slot, scratch, preview, signal } = how;
  const reader = postgresReader(client);
  const state = await slotState(client, slot);
  let end = await endOfLog(client);
  const steps: Step[] = [];
  for (const target of targets) {
    const step = await forSource(target, () => describe(client, target));
    const start = incomplete.has(target)
      ? { why: 'the log lacks a value of a changed row' }
      : startOf(how, step, state, end);
    steps.push({ ...step, ...start });
  }

  const rows = new Map<Step, Extract['rows']>();
  const whole = steps.filter(({ position }) => position === undefined);
  if (whole.length > 0) {
    if (state?.isLost && !preview) await dropSlot(client, slot, signal);
    await reader.begin();
    const create = !state || state.isLost ? slot : undefined;
    end = await (preview
      ? endOfLog(client)
      : pinSnapshot(client, address, { slot: create, signal }));
    for (const step of whole) rows.set(step, await spoolTable(reader, step.table, scratch));
    await client.query('commit');
  }

  const followed = steps.flatMap((step) => {
    const { table, published, position } = step;
    return published && position ? { step, table, id: published.id, position } : [];
  });
  if (followed.length > 0) {
    const read = () => readLog(client, { slot, end, scratch }, followed);
    const changes = await whenFree(read, signal).catch(async (error: unknown) => {
      // The slot has gone, or starts before the publication was made.
      if (codeOf(error) !== '42704' || preview) throw error;
      await dropSlot(client, slot, signal);
      throw startAgain("the replication slot can't be read");
    });
    const after = await slotState(client, slot);
    for (const [n, { step, position }] of followed.entries()) {
      if (!reaches(after, position)) throw startAgain('another build moved the replication slot');
      if (changes[n]) rows.set(step, changes[n]);
    }
  }

  // A new position is a new release, which is not worth making to free a few bytes of log.
  const isIdle = [...rows.values()].every((read) => 'count' in read && read.count === 0);
  const stays = isIdle && state !== undefined && state.heldBytes < NEGLIGIBLE_BYTES;
  const extracts = [];
  for (const step of steps) {
    const { target, table, published, why } = step;
    const position = (stays && step.position) || end;
    const now = await forSource(target, () => describe(client, target));
    const read = rows.get(step);
    if (!read || now.published?.version !== published?.version)
      throw startAgain(`${table.remote.quoted} was altered while it was read`);
    const log = published && { slot, position, version: published.version };
    const notes = published && why ? [`a new snapshot, because ${why}`] : [];
    extracts.push({ target, table, rows: read, log, notes });
  }
  return extracts;
}

async function describe(client: Client, target: DatabaseTarget): Promise<Step> {
  const table = await matchTable(postgresReader(client), target.source);
  if (target.source.sync !== 'replication') return { target, table };
  return { target, table, published: await checkPublished(client, table) };
}

/** Whether a slot still has every commit from this position on. */
const reaches = (slot: SlotState | undefined, position: Position) =>
  slot?.confirmed != null && !slot.isLost && offsetOf(slot.confirmed) <= offsetOf(position);

function startOf(
  how: Replication,
  { target: { state, reading, stored }, table, published }: Step,
  slot: SlotState | undefined,
  end: Position,
): Pick<Step, 'position' | 'why'> {
  const log = state?.log;
  if (how.full || !published || !log) return {};
  if (state.reading !== reading) return { why: 'its declaration changed' };
  if (stored?.unsaved) return { why: 'another writer changed the stored rows' };
  if (!slot || slot.isLost || log.slot !== how.slot)
    return { why: 'the replication slot was lost' };
  if (!reaches(slot, log.position))
    return { why: 'the replication slot has moved past the stored rows' };
  const isSameKey = JSON.stringify(state.key) === JSON.stringify(table.key);
  if (log.version !== published.version || !isSameKey || offsetOf(log.position) > offsetOf(end))
    return { why: 'the table, its publication or its server changed' };
  return { position: log.position };
}
