/** Incremental equals clean: random models, under random histories of files, edits, time and builds. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { literal, withEngine } from '@mw/partitioned-store/duckdb';
import { afterEach, expect, test, vi } from 'vitest';
import { folder, write } from '#testing/files';
import { chooser, randomRows, randomSelect } from '#testing/random-models';
import { openProject } from '../src/index.js';

const sabotage = vi.hoisted(() => ({ side: undefined }));
afterEach(() => (sabotage.side = undefined));

// The real prover, unless a test asks for each reach to lose its first or its last day.
vi.mock('../../sql-warehouse/src/plan/reach/prove.js', async (original) => {
  const { prove } = await original();
  const narrow = (band) => {
    const { side } = sabotage;
    const wide = JSON.stringify(band.from) !== JSON.stringify(band.to);
    return side && wide ? { ...band, [side]: [...band[side], side === 'from' ? 1 : -1] } : band;
  };
  return {
    prove: (...args) => {
      const { reach, origins } = prove(...args);
      return {
        origins,
        reach: new Map([...reach].map(([name, r]) => [name, Array.isArray(r) ? r.map(narrow) : r])),
      };
    },
  };
});

const SOURCES = ['a', 'b', 'dim'];
const MODELS = ['m.one', 'm.two', 'm.three', 'm.four'];
const HISTORIES = Number(process.env.MW_RUNS ?? 10);

const CONFIG = `sources:\n${SOURCES.map(
  (name) => `  raw.${name}:
    files: data/${name}
    on_change: replace
    ${name === 'dim' ? '' : 'partition: dt'}
    columns: { dt: date, k: text, x: integer }\n`,
).join('')}`;

/** Each model's rows, from its SQL over whole inputs. The rows come from the test's own records. */
function expectedRows(files: Map<string, object[]>, selects: Map<string, string>, now: Date) {
  const instant = `timestamptz '${now.toISOString()}'`;
  const atNow = (sql: string) =>
    sql
      .replace(/current_date|today\(\)/g, `(${instant})::date`)
      .replace(/current_timestamp/g, instant);
  return withEngine({}, (engine) =>
    engine.session(async (session) => {
      for (const source of SOURCES) {
        await session.define(
          'table',
          `raw.${source}`,
          'select null::date dt, null::text k, 0::bigint x limit 0',
        );
        const rows = [...files].flatMap(([path, each]) =>
          path.startsWith(`data/${source}/`) ? each : [],
        );
        const tuples = rows.map(({ dt, k, x }) => `(${literal(dt)}, ${literal(k)}, ${x})`);
        if (rows.length > 0) await session.run(`insert into raw.${source} values ${tuples}`);
      }
      const tables = {};
      for (const name of MODELS) {
        await session.define('table', name, atNow(selects.get(name)));
        tables[name] = await session.rows(`from ${name} order by all`);
      }
      return tables;
    }),
  );
}

async function runHistory(seed: number) {
  const choose = chooser(seed);
  const { int, pick } = choose;
  const root = folder({ 'mw.yaml': CONFIG });
  const project = await openProject(root);
  const files = new Map<string, object[]>();
  const selects = new Map<string, string>();
  let serial = 0;
  let now = new Date('2025-12-27T05:00Z');

  const save = (path: string, rows: object[]) => {
    files.set(path, rows);
    // The blank lines keep two files with equal rows from being copies of each other.
    write(root, {
      [path]: `dt,k,x\n${'\n'.repeat(++serial)}${rows.map(({ dt, k, x }) => [dt, k, x].join()).join('\n')}`,
    });
  };
  const arrive = (source: string, count: number) =>
    save(`data/${source}/${serial}.csv`, randomRows(choose, count));
  const edit = (name: string) => {
    const inputs = [
      ...['a', 'b'].map((each) => `staged.${each}`),
      ...MODELS.slice(0, MODELS.indexOf(name)),
    ];
    const select = randomSelect(choose, inputs, int(1, 2)).replace(
      /staged\.(\w)/g,
      '(select dt, k, x from raw.$1)',
    );
    selects.set(name, select);
    write(root, {
      [`models/${name.replace('.', '/')}.sql`]: `/*--- partition: dt ---*/\n${select}`,
    });
  };
  const build = async (options = {}) => {
    const { tables } = await project.build({ ...options, now });
    expect(
      tables.flatMap(({ error }) => error?.message ?? []),
      `seed ${seed}`,
    ).toEqual([]);
  };
  const anyFile = () => pick([...files.keys()]);
  const anyDay = () => randomRows(choose, 9).find(({ dt }) => dt).dt;

  const steps = [
    () => arrive(pick(['a', 'b']), int(1, 2)),
    () => arrive(pick(['a', 'b']), int(1, 2)),
    () => arrive(pick(SOURCES), 3),
    (path = anyFile()) => save(path, [...files.get(path).slice(1), ...randomRows(choose, 1)]),
    () => save(anyFile(), []),
    async (path = anyFile()) => {
      await build({ select: ['raw.*'] });
      rmSync(join(root, path));
      files.delete(path);
      await project.forget([path]);
    },
    () => edit(pick(MODELS)),
    () => build({ select: [`+${pick(MODELS)}`] }),
    () => build({ [pick(['from', 'to'])]: anyDay() }),
    (days = [anyDay(), anyDay()].sort()) =>
      build({ from: days[0], to: days[1], full: int(0, 3) === 0 }),
  ];

  for (const source of ['a', 'a', 'a', 'b', 'b', 'b']) arrive(source, int(3, 10));
  arrive('dim', 2);
  MODELS.forEach(edit);
  if (int(0, 1) === 0) await build({ to: anyDay() });
  for (let round = 0; round < 5; round++) {
    for (let left = round === 0 ? 0 : int(1, 4); left > 0; left--) {
      await pick(int(0, 1) === 0 ? steps : steps.slice(0, 4))();
      now = new Date(now.getTime() + pick([0, 1, 7, 30]) * 3_600_000);
      if (int(0, 4) === 0) await pick(steps.slice(-3))();
    }
    await build();
    const expected = await expectedRows(files, selects, now);
    for (const name of MODELS) {
      const { rows } = await project.query(`from ${name} order by all`);
      expect(
        rows,
        `wrong rows: seed ${seed}, round ${round}, ${name}: ${selects.get(name)}`,
      ).toEqual(expected[name]);
    }
  }
  expect((await project.plan({ now })).tables.filter(({ status }) => status !== 'fresh')).toEqual(
    [],
  );
}

test.each(Array.from({ length: HISTORIES }, (_, seed) => seed))(
  'history %i ends equal to its SQL',
  runHistory,
);

test.each(['from', 'to'])('a history fails when reaches lose a day at `%s`', async (side) => {
  sabotage.side = side;
  await expect(async () => {
    for (let seed = 0; seed < 10; seed++) await runHistory(seed);
  }).rejects.toThrow('wrong rows');
});
