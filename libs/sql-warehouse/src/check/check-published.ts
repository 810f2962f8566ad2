/** Runs checks on the published tables, outside a build. */
import { MwError, type FileSet } from '@mw/partitioned-store';
import { withLocation } from '@mw/partitioned-store/internal';
import { readGraph, selectTables } from '../model/graph.js';
import { checkHeaderColumns } from '../model/model.js';
import type { Selection, WarehouseOptions } from '../options.js';
import { readClock } from '../plan/clock.js';
import { openReleaseView, type ReadOptions } from '../release/published.js';
import { withConfinedEngine } from '../run/engine.js';
import { checkColumns } from './check.js';
import { runChecks, type CheckResult } from './run-checks.js';

/** The outcome of {@link check}. */
export interface CheckReport {
  /** Whether every check ran, and none of severity `error` found a row. */
  readonly ok: boolean;
  readonly checks: readonly CheckResult[];
  /** Why some tables could not be checked. */
  readonly errors: readonly MwError[];
}

/** Runs every check on the whole of each published table. */
export function check(
  options: WarehouseOptions & ReadOptions & Pick<Selection, 'select'>,
): Promise<CheckReport> {
  const { warehouse, models = [], sources = [], signal } = options;
  return withConfinedEngine({ ...options, scratch: undefined }, (engine) =>
    engine.session(async (session) => {
      const view = await openReleaseView(warehouse, options);
      const graph = await readGraph(session, models, sources, options);
      const selected = selectTables(graph, options.select);
      const { at } = readClock(options);
      const checks: CheckResult[] = [];
      const errors: MwError[] = [];
      for (const node of graph.values()) {
        if (!selected.has(node.name)) continue;
        if (node.kind === 'broken') errors.push(node.error);
        const subject = node.kind === 'model' ? node.model : node.kind === 'source' && node.subject;
        if (subject instanceof MwError) errors.push(subject);
        if (!subject || subject instanceof MwError || subject.checks.length === 0) continue;
        const { name, references } = node;
        try {
          const table = await view.open(name);
          if (node.kind === 'model') checkHeaderColumns(node.model, table);
          else checkColumns(subject, table);
          const referenced = new Map<string, FileSet>();
          for (const other of references) referenced.set(other, await view.open(other));
          const runs = subject.checks.map((each) => ({ check: each, scope: 'all' as const }));
          for (const { result } of await runChecks(session, subject, table, runs, referenced, at))
            checks.push(result);
        } catch (error) {
          signal?.throwIfAborted();
          errors.push(withLocation(error, { file: subject.file }));
        }
      }
      const passed = checks.every(
        ({ severity, violations }) => severity === 'warn' || violations === 0,
      );
      return { ok: passed && errors.length === 0, checks, errors };
    }, signal),
  );
}
