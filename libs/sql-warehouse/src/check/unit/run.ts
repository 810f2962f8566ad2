/** Runs models on rows that a test gives, the way that a build runs them. The warehouse is not changed. */
import { join } from 'node:path';
import { MwError, type FileSet, type Shape } from '@mw/partitioned-store';
import { scanSql, stage, type Engine, type Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { didYouMean, withLocation } from '@mw/partitioned-store/internal';
import { bindModel } from '../../model/bind.js';
import { closure, readGraph, selectTables, type Graph } from '../../model/graph.js';
import { shapeFinder } from '../../model/shapes.js';
import type { Selection, WarehouseOptions } from '../../options.js';
import { readClock } from '../../plan/clock.js';
import {
  findSqlProblems,
  type SavedQueries,
  type SqlProblems,
} from '../../query/broken-queries.js';
import { openReleaseView } from '../../release/published.js';
import { compute } from '../../run/compute.js';
import { withConfinedEngine } from '../../run/engine.js';
import { columnNamed } from '../check.js';
import { compareRows } from '../difference.js';
import { differenceText } from './difference-text.js';
import { rowsSql } from './rows-sql.js';
import type { ModelTest } from './test-file.js';

/** The result of one test. */
export interface TestResult {
  readonly name: string;
  readonly model: string;
  /** Absent if it passed. With the code `TEST_FAILED`, its message shows the rows that differ. */
  readonly error?: MwError;
}

/** The outcome of {@link runTests}. */
export interface TestReport extends SqlProblems {
  readonly ok: boolean;
  readonly tests: readonly TestResult[];
}

interface TestContext {
  readonly engine: Engine;
  readonly session: Session;
  readonly graph: Graph;
  readonly clock: number;
  readonly shapeOf: (name: string) => Promise<Shape>;
}

/**
 * Runs each test, or with `select` those of some models. A model's checks are not run. Given
 * `queries` and no `select`, it also fails on a broken saved query or macro.
 */
export function runTests(
  tests: readonly ModelTest[],
  options: WarehouseOptions & SavedQueries & Pick<Selection, 'select'>,
): Promise<TestReport> {
  const { warehouse, models = [], sources = [], select, signal } = options;
  return withConfinedEngine({ ...options, scratch: undefined }, (engine) =>
    engine.session(async (session) => {
      const graph = await readGraph(session, models, sources, options);
      const selected = select?.length ? selectTables(graph, select) : undefined;
      const view = await openReleaseView(warehouse, { branch: options.branch });
      const context = {
        engine,
        session,
        graph,
        clock: readClock(options).at,
        shapeOf: shapeFinder(session, graph, view),
      };
      const results: TestResult[] = [];
      for (const test of tests) {
        const { model, name = model } = test;
        if (selected && !selected.has(model.toLowerCase())) continue;
        try {
          await runTest(context, test, join(engine.scratch, `test-${results.length}`));
          results.push({ name, model });
        } catch (error) {
          signal?.throwIfAborted();
          results.push({ name, model, error: withLocation(error, placeIn(test)) });
        }
      }
      const catalog = {
        known: new Set([...graph.keys(), ...view.names]),
        shapeOf: (name: string) => context.shapeOf(name).catch(unlessNotBuilt),
      };
      const problems =
        options.queries && !selected ? await findSqlProblems(session, options, catalog) : {};
      const ok = results.every(({ error }) => !error) && Object.keys(problems).length === 0;
      return { ok, tests: results, ...problems };
    }, signal),
  );
}

/** The columns of a source that declares none are known only after a build. */
function unlessNotBuilt(error: unknown): undefined {
  if (error instanceof MwError && error.code === 'NOT_BUILT') return undefined;
  throw error;
}

/**
 * The location to show in an error. For a test that has no file, that is the part of the test, and
 * the row's number stands for the line.
 */
function placeIn({ source, model }: ModelTest, ...path: (string | number)[]) {
  if (source) return { file: source.file, line: source.lineOf(path) };
  const row = path.find((step) => typeof step === 'number') ?? 0;
  return {
    file: [`the test of ${model}`, ...path.filter((step) => typeof step === 'string')].join(', '),
    line: row + 1,
  };
}

async function runTest(context: TestContext, test: ModelTest, dir: string): Promise<void> {
  const { session } = context;
  const actual = await computeFromGiven(context, test, dir);
  const placeOf = (row: number) => placeIn(test, 'expect', row);
  const named = new Set(
    test.expect.flatMap((row, n) =>
      Object.keys(row).map((key) => columnNamed(actual, key, placeOf(n))),
    ),
  );
  const columns = actual.columns.filter(({ name }) => named.size === 0 || named.has(name));
  const names = columns.map(({ name }) => name);
  const difference = await compareRows(
    session,
    await stage(session, await rowsSql(session, columns, test.expect, placeOf), {
      dir: join(dir, 'expected'),
    }),
    await stage(session, `select ${names.map(identifier).join(', ')} from (${scanSql(actual)})`, {
      dir: join(dir, 'actual'),
    }),
  );
  if (difference.partitions.length > 0)
    throw new MwError(
      'TEST_FAILED',
      `${test.model} gives other rows\n${differenceText(names, difference)}`,
      placeIn(test, 'expect'),
    );
}

/** The model's rows. Any model between it and the given tables is computed too. */
async function computeFromGiven(
  { engine, session, graph, shapeOf, clock }: TestContext,
  test: ModelTest,
  dir: string,
): Promise<FileSet> {
  const target = test.model.toLowerCase();
  if ((graph.get(target)?.kind ?? 'source') === 'source')
    throw new MwError('UNKNOWN_TABLE', `no model named ${test.model}`, {
      ...placeIn(test, 'model'),
      hint: graph.has(target) ? 'It is a source.' : didYouMean(target, graph.keys()),
    });
  await shapeOf(target);
  const given = new Map(Object.keys(test.given ?? {}).map((key) => [key.toLowerCase(), key]));
  const read = closure(graph.get(target)?.inputs ?? [], (name) =>
    given.has(name) ? [] : (graph.get(name)?.inputs ?? []),
  );
  for (const [name, key] of given) {
    if (read.has(name)) continue;
    const hint =
      didYouMean(name, read) ??
      `With these given tables, it reads ${[...read].join(', ') || 'nothing'}.`;
    throw new MwError('BAD_TEST', `${target} does not read ${key}`, {
      ...placeIn(test, 'given', key),
      hint,
    });
  }

  const tables = new Map<string, FileSet>();
  const rowsOf = async (name: string): Promise<FileSet> => {
    const node = graph.get(name);
    const key = given.get(name);
    const to = join(dir, name);
    if (node?.kind === 'model' && key === undefined) {
      const inputs = new Map<string, FileSet>();
      for (const input of node.inputs) {
        const table = tables.get(input) ?? (await rowsOf(input));
        tables.set(input, table);
        inputs.set(input, table);
      }
      const binding = await bindModel(session, node.model, inputs, clock);
      return (
        await compute(engine, {
          model: node.model,
          binding,
          scope: 'all',
          inputs,
          dir: to,
          signal: session.signal,
        })
      ).staged;
    }
    const { columns } = await shapeOf(name);
    // Models break ties by `_row`, so rows are numbered in the order in which the test lists them.
    const numbered = columns.some((column) => column.name === '_row');
    const rows = (test.given?.[key ?? name] ?? []).map((row, n) =>
      numbered ? { _row: n + 1, ...row } : row,
    );
    return stage(
      session,
      await rowsSql(session, columns, rows, (row) => placeIn(test, 'given', key ?? name, row)),
      { dir: to },
    );
  };
  return rowsOf(target);
}
