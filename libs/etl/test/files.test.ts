import { appendFileSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { contents } from '#testing/files';
import { forgetFiles, previewSource, sourceStatus } from '../src/index.js';
import { sourceWith } from './support.js';

const declaration = { partition: 'dt', columns: { dt: 'date', id: 'text' } };
/** `a1` is the row `a` on March 1. */
const lines = (...rows: string[]) => rows.map((row) => `2026-03-0${row[1]},${row[0]}\n`).join('');
const csv = (...rows: string[]) => `dt,id\n${lines(...rows)}`;

async function start(files, keys = {}) {
  const source = sourceWith({ ...declaration, ...keys }, files);
  await source.load();
  const column = async (sql: string) =>
    (await source.query(`select ${sql} from t order by id, _file`)).join(' ');
  return { ...source, ids: () => column('id'), origins: () => column(`id || '@' || _file[6:]`) };
}

describe('a file is', () => {
  test('unchanged: nothing is written', async () => {
    const source = await start({ 'a.csv': csv('a1') });
    const before = contents(source.warehouse);
    expect(await source.load()).toMatchObject({ files: [], computed: [] });
    expect(contents(source.warehouse)).toEqual(before);
  });

  test('new: it is loaded once, whatever its dates', async () => {
    const source = await start({ 'b.csv': csv('b5') });
    source.put({ 'a.csv': csv('a1') });
    utimesSync(source.path('a.csv'), 0, 0);
    expect(await source.load()).toMatchObject({
      changed: ['2026-03-01'],
      files: [{ event: 'new', rows: 1 }],
    });
    await source.load();
    expect(await source.ids()).toBe('a b');
  });

  test('touched, renamed or gzipped: its rows take the new name', async () => {
    const source = await start({ 'a.csv': csv('a1'), 'b.csv': csv('b1'), 'c.csv': csv('c2') });
    utimesSync(source.path('c.csv'), 0, 0);
    expect(await source.load()).toMatchObject({ files: [], changed: [] });
    rmSync(source.path('a.csv'));
    source.put({ 'a.csv.gz': gzipSync(csv('a1')), 'b.csv': csv('c2'), 'c.csv': csv('b1') });
    await source.load();
    expect(await source.origins()).toBe('a@a.csv.gz b@c.csv c@b.csv');
  });

  test('a copy: it adds nothing, and takes over when the first goes', async () => {
    const source = await start({ 'a.csv': csv('a1'), 'a (1).csv': csv('a1') });
    source.put({ 'a - Copy.csv': csv('a1') });
    expect((await source.load()).files).toMatchObject([
      { event: 'copy', path: 'data/a - Copy.csv', from: 'data/a.csv' },
    ]);
    source.put({ 'a.csv': csv('z1') });
    await source.load();
    expect(await source.origins()).toBe('a@a (1).csv z@a.csv');
  });

  test('grown: only the partitions with new rows change', async () => {
    const source = await start({ 'a.csv': `${csv('a1')}2026-03-02,b` });
    source.put({ 'backup.csv': readFileSync(source.path('a.csv')) });
    appendFileSync(source.path('a.csv'), `b\n${lines('c3')}`);
    expect((await source.load()).changed).toEqual(['2026-03-02', '2026-03-03']);
    await source.load();
    await source.load({}, { full: true });
    expect(await source.query('select id, _row from t order by id')).toEqual([
      ['a', '1'],
      ['bb', '2'],
      ['c', '3'],
    ]);
  });

  test('a rotating log: every line once, none lost', async () => {
    const source = await start({ 'app.log': csv('a1') });
    const letters = [...'bcdefghijk'];
    for (let round = 0; round < 5; round++) {
      appendFileSync(source.path('app.log'), lines(`${letters.shift()}1`));
      if (round > 0)
        source.put({ 'app.log.2.gz': gzipSync(readFileSync(source.path('app.log.1'))) });
      renameSync(source.path('app.log'), source.path('app.log.1'));
      source.put({ 'app.log': csv(`${letters.shift()}1`) });
      await source.load();
    }
    expect(await source.ids()).toBe('a b c d e f g h i j k');
    expect(await source.origins()).toMatch(/h@app.log.2.gz i@app.log.1 j@app.log.1 k@app.log$/);
  });

  test('rewritten a little: its rows are replaced', async () => {
    const source = await start({ 'a.csv': csv('a1', 'b2'), 'c.csv': csv('c2') });
    source.put({ 'a.csv': csv('a1', 'x2') });
    expect((await source.load()).changed).toEqual(['2026-03-02']);
    expect(await source.ids()).toBe('a c x');
  });

  test('overwritten each night: a stop, and with keep every day', async () => {
    const source = await start({ 'export.csv': csv('a1') });
    source.put({ 'export.csv': csv('b2') });
    await expect(source.load()).rejects.toThrow(
      /export\.csv: .*1 of its 1 rows[^]*on_change: keep/,
    );
    await source.load({ on_change: 'keep' });
    source.put({ 'export.csv': csv('c1') });
    await source.load({ on_change: 'keep' });
    await source.load({ on_change: 'keep' }, { full: true });
    expect(await source.ids()).toBe('a b c');

    renameSync(source.path('export.csv'), source.path('last.csv'));
    await source.load();
    expect(await source.origins()).toBe('a@export.csv b@export.csv c@last.csv');
  });

  test('corrected down to nothing, with replace', async () => {
    const source = await start(
      { 'a.csv': csv('a1', 'b1'), 'empty.csv': csv() },
      { on_change: 'replace' },
    );
    for (const [content, ids] of [
      [csv('a1'), 'a'],
      [csv(), ''],
      [csv('b1'), 'b'],
    ]) {
      source.put({ 'a.csv': content });
      await source.load();
      expect(await source.ids()).toBe(ids);
    }
  });

  test('deleted: its rows stay until they are forgotten', async () => {
    const source = await start({ 'a.csv': csv('a1'), 'b.csv': csv('b1') });
    await expect(forgetFiles(source.options(), ['data/a.csv'])).rejects.toThrow(
      'would load it again',
    );
    rmSync(source.path('a.csv'));
    await source.load({}, { full: true });
    expect(await source.ids()).toBe('a b');
    expect((await sourceStatus(source.options())).files).toMatchObject([
      { path: 'data/a.csv', gone: true },
      { gone: false },
    ]);
    expect(await forgetFiles(source.options(), ['data/a.csv'])).toBe(1);
    await source.load();
    expect(await source.ids()).toBe('b');
  });

  test('equal to another, with its date in its name: both days', async () => {
    const columns = {
      id: 'text',
      dt: { type: 'date', sql: `regexp_extract(_file, '[0-9-]{10}')` },
    };
    const source = await start(
      { '2026-03-01.csv': 'id\na', '2026-03-02.csv': 'id\na' },
      { columns },
    );
    rmSync(source.path('2026-03-01.csv'));
    source.put({ '2026-03-01.csv.gz': gzipSync('id\na') });
    await source.load();
    expect(await source.query('select dt from t order by dt')).toEqual([
      ['2026-03-01'],
      ['2026-03-02'],
    ]);
  });

  test('growing during the load: the rest comes with the next one', async () => {
    const source = sourceWith(declaration, { 'a.csv': csv('a1') });
    const onProgress = vi
      .fn()
      .mockImplementationOnce(() => appendFileSync(source.path('a.csv'), lines('b1')));
    await source.load({}, { onProgress });
    expect(await source.query('select id from t')).toEqual([['a']]);
    await source.load();
    expect(await source.query('select id from t order by id')).toEqual([['a'], ['b']]);
  });

  test('a log caught in the middle of a line: that line waits', async () => {
    const source = await start({ 'app.log': csv('a1') });
    appendFileSync(source.path('app.log'), `${lines('b1')}2026-03`);
    expect((await source.load()).files).toMatchObject([{ rows: 2, rejected: 0, unfinished: true }]);

    // A line that is never finished is a reject after all.
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
    await expect(source.load()).rejects.toThrow('app.log:4: 1 field');
    clock.mockRestore();
    appendFileSync(source.path('app.log'), '-01,c\n');
    await source.load();
    expect(await source.ids()).toBe('a b c');
  });

  test('a new log that is being written all the while: whole lines only', async () => {
    const source = sourceWith(declaration, { 'app.log': `${csv('a1')}2026` });
    const writer = setInterval(() => appendFileSync(source.path('app.log'), '-03-01,x\n2026'), 5);
    await source.load().finally(() => clearInterval(writer));
    appendFileSync(source.path('app.log'), '-03-01,x\n');
    await source.load();
    const written = readFileSync(source.path('app.log'), 'utf8').trim().split('\n').length - 1;
    expect(await source.query('select count(*), max(_row) from t')).toEqual([
      [`${written}`, `${written}`],
    ]);
  });

  test('rewritten during the load: nothing is committed', async () => {
    const source = sourceWith(declaration, { 'a.csv': csv('a1') });
    const onProgress = () => source.put({ 'a.csv': csv('z1') });
    await expect(source.load({}, { onProgress })).rejects.toThrow('changed while it was read');
    expect(readdirSync(join(source.warehouse, 'raw/t'))).toEqual([]);
  });
});

describe('a source', () => {
  test('that has never matched a file is an error', () =>
    expect(sourceWith(declaration).load()).rejects.toThrow('no file matches data'));

  test('is reloaded when its time zone changes, unless rows would be lost', async () => {
    const source = sourceWith(
      { columns: { at: 'timestamp' } },
      { 'a.csv': 'at\n2026-03-01 12:00' },
    );
    await source.load();
    await source.load({}, { timezone: 'Asia/Tokyo' });
    expect(await source.query()).toEqual([['2026-03-01T03:00:00Z']]);
    rmSync(source.path('a.csv'));
    await expect(source.load()).rejects.toThrow('1 rows are from files that have gone: data/a.csv');
  });

  test('is reloaded when its columns change, and keeps the rows of gone files or refuses', async () => {
    const source = await start({ 'a.csv': csv('a1'), 'b.csv': 'dt,id,n\n2026-03-01,b,007' });
    const columns = { ...declaration.columns, n: 'integer' };
    await source.load({ columns });
    rmSync(source.path('a.csv'));
    await source.load({ columns: { ...columns, more: 'date' } });
    expect(await source.query('select id, n, more from t order by id')).toEqual([
      ['a', null, null],
      ['b', '7', null],
    ]);
    rmSync(source.path('b.csv'));
    await expect(
      source.load({ columns: { ...columns, more: 'date', id: 'integer' } }),
    ).rejects.toThrow('id was text and would be integer');
  });

  test('is overdue when no rows have arrived for fresh_within', async () => {
    const source = await start({ 'a.csv': csv('a1') }, { fresh_within: '2 days' });
    const now = Date.now();
    const clock = vi.spyOn(Date, 'now').mockReturnValue(now + 47 * 36e5);
    expect((await source.load()).overdue).toBeUndefined();
    clock.mockReturnValue(now + 49 * 36e5);
    expect((await source.load()).overdue.code).toBe('OVERDUE');
    clock.mockRestore();
  });

  test('can be previewed without a trace', async () => {
    const source = await start({ 'a.csv': csv('a1') }, { max_rejects: 1 });
    source.put({ 'b.csv': `${csv('b2')}bad,row\n` });
    const before = contents(source.warehouse);
    const preview = await previewSource(source.options());
    expect(contents(source.warehouse)).toEqual(before);
    expect(preview.rejects.content.size).toBe(1);
    expect(preview.changed).toEqual((await source.load()).changed);
  });

  test('keeps rejects once across a crash, a rename and a correction', async () => {
    const source = await start({ 'a.csv': csv('a1') }, { max_rejects: 1 });
    source.put({ 'b.csv': `${csv('b1')}bad,row\n` });
    await source.load();
    // As if the process had died between the two commits.
    rmSync(join(source.warehouse, 'raw/t_rejects/_delta_log', `${'1'.padStart(20, '0')}.json`));
    const rejects = async () => {
      await source.load();
      return source.query('select _file, raw from rejects');
    };
    expect(await rejects()).toEqual([['data/b.csv', 'bad,row']]);
    renameSync(source.path('b.csv'), source.path('c.csv'));
    expect(await rejects()).toEqual([['data/c.csv', 'bad,row']]);
    source.put({ 'c.csv': csv('b1', 'c1') });
    expect(await rejects()).toEqual([]);
  });
});
