/** Brings one model up to date: plan, run, check, commit. */
import {
  changedPartitions,
  commitWithState,
  contentOf,
  damageTo,
  discard,
  MwError,
} from '@mw/partitioned-store';
import { partitionKey, rowsIn, sameShape, sortKeys } from '@mw/partitioned-store';
import type { DataFile, FileSet, PartitionKey } from '@mw/partitioned-store';
import type { Engine } from '@mw/partitioned-store/duckdb';
import { dueChecks, recordChecks, whyDue } from '../check/due-checks.js';
import { bindModel } from '../model/bind.js';
import type { Check } from '../check/check.js';
import { volatileUse, volatilityOf, type Clock } from '../plan/clock.js';
import { compute, type Computed, type Remote } from './compute.js';
import { checkHeaderColumns, type Model } from '../model/model.js';
import type { TableContents } from '../options.js';
import { NO_WORK, shownKeys, type TableResult } from '../result.js';
import { checkFailure, runChecks } from '../check/run-checks.js';
import { includes, isEmpty, type DayRange } from '../plan/scope.js';
import { findDifferences, planWork } from '../plan/staleness.js';
import { fingerprintInput, type TableState, type ModelState } from '../plan/state.js';

export interface ModelBuild {
  readonly engine: Engine;
  readonly model: Model;
  readonly dir: string;
  readonly current: TableState | undefined;
  readonly inputs: ReadonlyMap<string, TableState>;
  /** The checks to run now, and the other tables that they look values up in. */
  readonly checks: readonly Check[];
  readonly referenced: ReadonlyMap<string, TableState>;
  readonly full: boolean;
  readonly clock: Clock;
  readonly window: DayRange | undefined;
  readonly signal: AbortSignal | undefined;
  readonly remote: Remote | undefined;
  /** Called once there turns out to be work. */
  readonly onStart?: () => void;
}

export interface Built {
  readonly result: TableResult;
  /** The table afterwards. */
  readonly held: TableState | undefined;
}

/** The table as it would be after the commit. */
interface Candidate {
  readonly next: FileSet;
  readonly digests: TableState['digests'];
  readonly add: readonly DataFile[];
  readonly remove: readonly DataFile[];
  /** Whether the model's SQL was run. */
  readonly ran: boolean;
  readonly computed: readonly PartitionKey[];
  readonly changed: readonly PartitionKey[];
  readonly state: Omit<ModelState, 'content' | 'checks'>;
  readonly reason: string;
}

export const mapValues = <A, B>(map: ReadonlyMap<string, A>, to: (value: A) => B): Map<string, B> =>
  new Map([...map].map(([name, value]) => [name, to(value)]));

export async function buildModel(build: ModelBuild): Promise<Built> {
  const { model, current, inputs, clock } = build;
  const differences = findDifferences(model, current, inputs, build);
  if (differences.length === 0 && current) return recheck(build, current);

  const { engine, signal, dir } = build;
  build.onStart?.();
  const shapes = mapValues(inputs, (input) => input.shape);
  const binding = await engine.session(
    (session) => bindModel(session, model, shapes, clock.at),
    signal,
  );
  const { shape } = binding;
  const { scope, keys, pending, reason } = planWork(
    binding,
    differences,
    current,
    inputs,
    build.window,
  );

  const tables = mapValues(inputs, (input) => input.table);
  const {
    staged,
    digests,
    used = current?.state?.used,
  }: Computed = isEmpty(scope)
    ? { staged: { dir, ...shape, files: [] }, digests: {} }
    : await compute(engine, {
        model,
        binding,
        scope,
        keys,
        inputs: tables,
        dir,
        signal,
        remote: build.remote,
      });

  // A partition that came out the same keeps its files, and so makes nothing downstream stale.
  const inScope = includes(scope);
  const kept = current && sameShape(current.shape, shape) ? current : undefined;
  const before = new Map([...(kept?.content ?? [])].filter(([key]) => inScope(key)));
  const after = contentOf(staged, digests);
  const changed = changedPartitions(before, after);
  const damaged = (kept?.table.files ?? [])
    .filter((file) => inScope(partitionKey(shape, file)) && damageTo(dir, file))
    .map((file) => partitionKey(shape, file));
  const differs = new Set([...changed, ...damaged]);
  const isChanged = (file: DataFile) => differs.has(partitionKey(shape, file));
  await discard({ dir, files: staged.files.filter((file) => !isChanged(file)) });

  const add = staged.files.filter(isChanged);
  return checkAndCommit(build, {
    next: {
      dir,
      ...shape,
      files: [...(kept?.table.files.filter((file) => !isChanged(file)) ?? []), ...add],
    },
    digests: { ...kept?.digests, ...digests },
    add,
    remove: kept ? kept.table.files.filter(isChanged) : (current?.table.files ?? []),
    ran: !isEmpty(scope),
    computed: sortKeys([...keys, ...after.keys()]),
    changed: kept || shape.partitionBy.length > 0 ? changed : [null],
    reason,
    state: {
      definition: model.definition,
      ...volatileUse(binding.volatility ?? volatilityOf(used), clock.at),
      used,
      inputs: Object.fromEntries(mapValues(inputs, fingerprintInput)),
      pending: isEmpty(pending) ? undefined : pending,
    },
  });
}

/** Runs the checks that are due on a table whose rows stay as they are. */
export async function recheck(build: ModelBuild, current: TableState): Promise<Built> {
  const { model, checks } = build;
  const { state, table, digests } = current;
  checkHeaderColumns(model, table);
  const referenced = new Map([...build.referenced, [model.name, current]]);
  const reason = checks
    .map((check) => whyDue(check, state?.checks ?? {}, referenced, build.clock))
    .find(Boolean);
  const due = reason !== undefined;
  const fresh = {
    name: model.name,
    status: 'fresh',
    ...NO_WORK,
    reason: 'up to date',
    rows: rowsIn(current.content),
  } as const;
  if (!state || (!due && !current.foreign)) return { result: fresh, held: current };

  if (due) build.onStart?.();
  const built = await checkAndCommit(build, {
    next: table,
    digests,
    add: [],
    remove: [],
    ...NO_WORK,
    ran: false,
    state,
    reason: reason ?? fresh.reason,
  });
  return due ? built : { ...built, result: fresh };
}

async function checkAndCommit(build: ModelBuild, candidate: Candidate): Promise<Built> {
  const { engine, model, current, signal, dir } = build;
  const { next, add, remove, changed, reason } = candidate;
  const digests = Object.fromEntries(
    next.files.map(({ path }) => [path, candidate.digests[path] ?? '']),
  );
  const content = contentOf(next, digests);
  const shown = { name: model.name, computed: shownKeys(next, candidate.computed) };
  let committing = false;
  try {
    const referenced = new Map<string, TableContents & { table: FileSet }>([
      ...build.referenced,
      [model.name, { table: next, shape: next, content }],
    ]);
    const records = current && sameShape(current.shape, next) ? (current.state?.checks ?? {}) : {};
    const runs = dueChecks(build.checks, records, next, changed, referenced, build.clock);
    const tables = mapValues(referenced, ({ table }) => table);
    const ran =
      runs.length === 0
        ? []
        : await engine.session(
            (session) => runChecks(session, model, next, runs, tables, build.clock.at),
            signal,
          );
    const checks = ran.map(({ result }) => result).filter(({ violations }) => violations > 0);
    const error = checkFailure(checks);
    if (error) {
      await discard({ dir, files: add });
      return {
        held: current,
        result: { ...shown, status: 'failed', changed: [], reason: error.message, checks, error },
      };
    }

    // A check that waits for another table has not seen the changed rows.
    const standing = changed.length > 0 ? build.checks : model.checks;
    const state = {
      ...candidate.state,
      content: [...content].sort(),
      checks: recordChecks(standing, records, ran, referenced),
    };
    let table = current?.table;
    const same =
      add.length + remove.length === 0 &&
      !current?.foreign &&
      JSON.stringify(state) === JSON.stringify(current?.state);
    if (!table || !same) {
      signal?.throwIfAborted();
      committing = true;
      table = await commitWithState(
        table ?? dir,
        { shape: next, add, remove },
        { digests, model: state },
      );
    }
    const idle =
      current !== undefined && !candidate.ran && ran.length === 0 && sameShape(current.shape, next);
    return {
      held: { table, shape: table, content, digests, state, foreign: false },
      result: {
        ...shown,
        status: !idle ? 'built' : state.pending ? 'skipped' : 'fresh',
        changed: shownKeys(next, changed),
        reason: !idle
          ? reason
          : state.pending
            ? 'its stale partitions are outside the range'
            : 'up to date',
        rows: rowsIn(content),
        ...(state.pending && { pending: true }),
        ...(checks.length > 0 && { checks }),
      },
    };
  } catch (error) {
    // After a failure of the disk the commit may have landed, and then it names these files.
    if (!committing || error instanceof MwError) await discard({ dir, files: add });
    throw error;
  }
}
