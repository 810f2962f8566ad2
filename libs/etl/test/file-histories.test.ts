/**
 * Random histories of files, against a model of the documented rule. The model parses no path and
 * hashes no content: each file on disk knows which export or log it is.
 */
import { mkdirSync, readFileSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { chooser } from '#testing/random-models';
import { sourceWith } from './support.js';

const HISTORIES = Number(process.env.MW_RUNS ?? 6);

/** One export, or one log from its start until it is rotated. */
interface Original {
  rows: string[];
  /** The value of its folder `dt=`. */
  readonly dt?: string;
  /** Every path that it or a copy of it has had. */
  readonly paths: Set<string>;
}

const DATED = [
  (day: string) => `orders-03-${day}.csv`,
  (day: string) => `orders_202603${day}.csv`,
  (day: string) => `2026/03/${day}/orders.csv`,
  (day: string) => `dt=2026-03-${day}/orders.csv`,
];

async function runHistory(seed: number) {
  const { int, pick } = chooser(seed);
  const derived = seed % 3 === 0 ? { at: { type: 'text', sql: '_file' } } : {};
  const source = sourceWith({ columns: { v: 'text', dt: 'date', ...derived } });
  const disk = new Map<string, Original>();
  const archive = new Map<string, Original>();
  const loaded = new Map<Original, string[]>();
  const days = Array.from({ length: 28 }, (_, n) => String(n + 1).padStart(2, '0'));
  const anyDay = () => days.splice(int(0, days.length - 1), 1)[0];
  const datedName = DATED[seed % DATED.length];
  const numbered = seed % 2 === 1;
  // Numbered rotation overwrites the oldest log, which may be with one that no load has seen.
  let keys = numbered ? { on_change: 'keep' } : {};
  let loadedLog: Original | undefined;
  let lines = 0;

  const save = (path: string, original: Original) => {
    const text = `v\n${original.rows.map((row) => `${row}\n`).join('')}`;
    source.put({ [path]: path.endsWith('.gz') ? gzipSync(text) : text });
    disk.set(path, original);
    original.paths.add(`data/${path}`);
  };
  const remove = (path: string) => {
    rmSync(source.path(path));
    disk.delete(path);
  };
  const move = (from: string, to: string) => {
    const original = disk.get(from);
    if (!original || from === to) return;
    mkdirSync(dirname(source.path(to)), { recursive: true });
    renameSync(source.path(from), source.path(to));
    disk.delete(from);
    disk.set(to, original);
    original.paths.add(`data/${to}`);
  };
  /** Runs `step` on some file that is no longer being written. */
  const onFinished = (step: (path: string) => unknown) => () => {
    const paths = [...disk.keys()].filter((path) => path !== 'app.log');
    return paths.length > 0 && step(pick(paths));
  };

  const arrive = (day = anyDay()) => {
    // Few contents, some of which start with others.
    const rows = pick([['a'], ['a'], ['a', 'b'], ['c']]);
    const path = datedName(day);
    save(path, { rows, dt: /dt=(.*)\//.exec(path)?.[1], paths: new Set() });
  };
  const append = () => {
    const log = disk.get('app.log') ?? { rows: [], paths: new Set() };
    log.rows = [...log.rows, `line ${++lines}`];
    save('app.log', log);
  };
  const rotate = () => {
    append();
    if (!numbered) return move('app.log', `app.log-202604${anyDay()}`);
    move('app.log.1', 'app.log.2');
    move('app.log', 'app.log.1');
  };
  const isOverwritten = () =>
    loadedLog && disk.has('app.log') && ![...disk.values()].includes(loadedLog);
  const build = async () => {
    const full = int(0, 5) === 0;
    if (isOverwritten() && !keys.on_change) {
      await expect(source.load(), `seed ${seed}`).rejects.toThrow(
        'app.log: the file was rewritten',
      );
      keys = { on_change: 'keep' };
    }
    await source.load(keys, { full });
    loadedLog = disk.get('app.log');
    for (const original of disk.values()) loaded.set(original, original.rows);
    const rows = await source.query('select _file, v, dt from t');
    const expected = [...loaded].flatMap(([{ dt = null }, values]) => values.map((v) => [v, dt]));
    expect(rows.map(([, ...row]) => row).sort(), `seed ${seed}`).toEqual(expected.sort());
    for (const [original, values] of loaded) {
      const here = [...disk].flatMap(([path, each]) => (each === original ? `data/${path}` : []));
      const paths = here.length > 0 ? here : [...original.paths];
      const own = rows.filter(([file, v]) => paths.includes(file) && values.includes(v));
      expect(own.length, `seed ${seed}, ${paths.join()}`).toBe(values.length);
    }
  };

  const steps = [
    arrive,
    arrive,
    arrive,
    append,
    append,
    rotate,
    rotate,
    onFinished((path) => utimesSync(source.path(path), 0, 0)),
    onFinished((path) => save(path.replace(/(\.csv|\.log)/, ' (1)$1'), disk.get(path))),
    onFinished((path) => move(path, path.startsWith('done/') ? path : `done/${path}`)),
    onFinished((path) => {
      const original = disk.get(path);
      remove(path);
      save(path.replace(/(\.gz)?$/, '.gz'), original);
    }),
    onFinished((path) => {
      if (!/log\.\d(\.gz)?$/.test(path)) archive.set(path, disk.get(path));
      remove(path);
    }),
    () => {
      const [path, original] = [...archive].find(([each]) => !disk.has(each)) ?? [];
      if (original) save(path, original);
    },
    onFinished(async (path) => {
      if ('at' in derived) return;
      source.put({ 'paris.csv': readFileSync(source.path(path)) });
      await expect(source.load(keys), `seed ${seed}`).rejects.toThrow('on_duplicate');
      rmSync(source.path('paris.csv'));
    }),
  ];

  append();
  for (let round = 0; round < 6; round++) {
    for (let left = int(2, 4); left > 0; left--) await pick(steps)();
    if (round === 0) arrive();
    await build();
  }
}

test.each(Array.from({ length: HISTORIES }, (_, seed) => seed))(
  'in history %i, each export and each line of a log is loaded once',
  runHistory,
);
