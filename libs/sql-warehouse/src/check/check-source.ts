/** Runs a source's checks on its newest version, and records the results with that version. */
import {
  Branch,
  changedPartitions,
  sameShape,
  stateKey,
  type Warehouse,
} from '@mw/partitioned-store/internal';
import { mapValues, type Planner } from '../plan/model-plan.js';
import { fingerprintInput, type InputFingerprint } from '../plan/state.js';
import { tableState, type TableState } from '../plan/tables.js';
import type { TableContents } from '../options.js';
import { checkColumns, type Check, type Subject } from './check.js';
import { dueChecks, recordChecks, whyDue, type Records } from './due-checks.js';
import { runChecks, type CheckResult } from './run-checks.js';

/** The results of a source's checks, and the rows that they are true of. */
export const SOURCE_CHECKS = stateKey<InputFingerprint & { readonly records: Records }>('checks');

/** Some checks of a source, and the tables as this build has them. */
export interface SourceStep<Table> {
  readonly subject: Subject;
  readonly checks: readonly Check[];
  readonly table: Table;
  readonly referenced: ReadonlyMap<string, Table>;
}

/** What came of a source's checks. `reason` is absent if none had to run. */
export interface SourceChecked<Table> {
  readonly table: Table;
  readonly reason?: string;
  readonly results: readonly CheckResult[];
}

/** The last results that are recorded, and what has changed since. */
async function lastChecked({ stored }: Planner, name: string, table: TableContents) {
  // In a dry run, a table that a load would change has no version.
  const newest = (table as Partial<TableState>).version ?? (await stored.latest(name))?.version;
  const last = SOURCE_CHECKS.read(newest);
  if (!last || last.shape !== fingerprintInput(table).shape)
    return { records: {}, changed: [...table.content.keys()] };
  const content = new Map(last.content);
  const changed = changedPartitions(content, table.content);
  const published = changed.length > 0 ? await stored.published(name) : undefined;
  const isSame =
    published &&
    sameShape(published.shape, table.shape) &&
    changedPartitions(content, published.content).length === 0;
  return { records: last.records, changed, files: isSame ? published.rows.files : undefined };
}

/** For a dry run: why a check must run, even if the rows stay as they are. */
export async function foreseeSourceChecks<Table extends TableContents>(
  planner: Planner,
  { subject, checks, table, referenced }: SourceStep<Table>,
): Promise<SourceChecked<Table>> {
  checkColumns({ ...subject, checks }, table.shape);
  const { records, changed } = await lastChecked(planner, subject.name, table);
  const tables = new Map([...referenced, [subject.name, table]]);
  const due = checks.map((check) => whyDue(check, records, tables, planner.clock)).find(Boolean);
  const reason = due ?? (changed.length > 0 ? 'its changed rows must be checked' : undefined);
  return { table, reason, results: [] };
}

export async function checkSource(
  planner: Planner,
  warehouse: Warehouse,
  step: SourceStep<TableState>,
): Promise<SourceChecked<TableState>> {
  const { engine, clock, signal } = planner;
  const { subject, checks, table } = step;
  const { reason } = await foreseeSourceChecks(planner, step);
  if (reason === undefined) return { table, results: [] };

  const { version } = table;
  const { records: before, changed, files = [] } = await lastChecked(planner, subject.name, table);
  // Another writer's deletion vector can bring a file's rows back under the same path.
  const seen = new Set(files.map((file) => JSON.stringify(file)));
  const added = version.files.filter((file) => !seen.has(JSON.stringify(file)));
  const referenced = new Map([...step.referenced, [subject.name, table]]);
  const next = { ...version, content: table.content, computed: changed, changed, added };
  const runs = dueChecks(checks, before, next, referenced, clock);
  const tables = mapValues(referenced, ({ rows }) => rows);
  const ran = await engine.session(
    (session) => runChecks(session, subject, version, runs, tables, clock.at),
    signal,
  );
  const results = ran.map(({ result }) => result);
  // A branch keeps no version of a source that it shares with the release.
  const shared = warehouse instanceof Branch ? await warehouse.followed(subject.name) : undefined;
  if (shared?.number === version.number) return { table, reason, results };

  // A check that waits for another table has not seen the changed rows.
  const standing = changed.length > 0 ? checks : subject.checks;
  const records = recordChecks(standing, before, ran, referenced);
  const state = {
    ...version.state,
    ...SOURCE_CHECKS.write({ ...fingerprintInput(table), records }),
  };
  const saved = await warehouse.save(subject.name, version, { ...version, state });
  return { table: tableState(saved), reason, results };
}
