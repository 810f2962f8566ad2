import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { forgetFiles } from '../src/index.js';
import { sourceWith } from './support.js';

/** A source whose only file has been loaded, and has gone. */
async function archived(columns, content: string, name = 'old.csv') {
  const source = sourceWith({ columns }, { [name]: content });
  await source.load();
  rmSync(source.path(name));
  return source;
}

describe('rows whose files have gone', () => {
  test('follow a renamed column, also where files had begun to use the new name', async () => {
    const source = await archived({ uid: 'integer', n: 'text' }, 'uid,n\n1,a\n');
    source.put({ 'next.csv': 'user_id,n\n2,b\n' });
    await source.load();
    rmSync(source.path('next.csv'));
    source.put({ 'present.csv': 'uid,n\n3,c\n' });
    await source.load({
      columns: { user_id: { type: 'integer', aliases: ['uid'], required: true }, n: 'text' },
    });
    expect(await source.query('select * exclude (_file, _row) from t order by n')).toEqual([
      ['1', 'a'],
      ['2', 'b'],
      ['3', 'c'],
    ]);
  });

  test('get derived columns and a new partition, and lose a derived column that is removed', async () => {
    const at = 'timestamp';
    const source = await archived({ at, n: 'integer' }, 'at,n\n2026-03-01 10:00,2\n');
    const dt = { type: 'date', sql: '"at"::date', required: true };
    const twice = (sql: string) => ({ type: 'integer', sql });
    const more = twice('twice + 1');
    const columns = { at, n: 'integer', dt, more, twice: twice('n * 2') };
    expect((await source.load({ columns, partition: 'dt' })).table.partitionBy).toEqual(['dt']);
    await source.load({ columns: { ...columns, twice: twice('n * 20') } });
    expect(await source.query('select dt, more from t')).toEqual([['2026-03-01', '41']]);
    await source.load({ columns: { at, n: twice('n * 100') } });
    expect(await source.query()).toEqual([['2026-03-01T10:00:00Z', '200']]);
    await source.load({ columns: { at, n: twice('n * 100') } }, { full: true });
    expect(await source.query('select n from t')).toEqual([['200']]);
    await expect(source.load({ columns: { at, n: twice('n * 10') } })).rejects.toThrow(
      'n was integer from n * 100',
    );
  });

  test.each([
    ['integer', '7', 'decimal(9,2)', '7.00'],
    ['integer', '7', 'text', '7'],
    ['decimal(9,2)', '7.00', 'integer', '7'],
    ['text', '"2026-03-01"', 'date', '2026-03-01'],
    ['struct(a integer)', '{"a":1}', 'struct(b text, a double)', `{'b': NULL, 'a': 1.0}`],
    [
      'struct(a integer[])[]',
      '[{"a":[1]}]',
      'struct(a text[], b date)[]',
      `[{'a': [1], 'b': NULL}]`,
    ],
    ['struct(a integer)', '{"a":1}', 'json', '{"a":1}'],
    ['json', '{"a":[1,2]}', 'struct(a integer[])', `{'a': [1, 2]}`],
  ])('go from %s %s to %s', async (from, json, to, text) => {
    const source = await archived({ v: from }, `{"v": ${json}}\n`, 'old.jsonl');
    await source.load({ columns: { v: to } });
    expect(await source.query('select v::varchar from t')).toEqual([[text]]);
  });

  test.each([
    ['decimal(9,2)', '7.25', 'decimal(9,1)'],
    ['integer', '9007199254740993', 'double'],
    ['text', '"007"', 'integer'],
    ['timestamp', '"2026-03-01 10:00"', 'date'],
    ['json', '{"a":1,"b":2}', 'struct(a integer)'],
    ['json', '[0.12345678901234567891]', 'decimal(38,20)[]'],
    ['integer', '7', { type: 'integer', sql: '_row + 1' }],
  ])('refuse to go from %s %s to %j', async (from, json, to) => {
    const source = await archived({ v: from }, `{"v": ${json}}\n`, 'old.jsonl');
    await expect(source.load({ columns: { v: to } })).rejects.toThrow(
      /1 rows are from files that have gone: data\/old\.jsonl.*without loss/,
    );
  });

  test('refuse a required column that they have no value for', async () => {
    const source = await archived({ n: 'integer' }, 'n\n1\n');
    const columns = { n: 'integer', id: { type: 'text', required: true } };
    await expect(source.load({ columns })).rejects.toThrow('give no id');
  });

  test('give a new path its value from a stored column', async () => {
    const source = await archived(
      { n: 'integer' },
      '{"n":1,"user":{"id":5,"firstName":"A"}}\n',
      'old.jsonl',
    );
    const at = (path: string) => ({
      n: 'integer',
      v: { type: 'text', path },
      w: { type: 'text', path: 'x.y' },
    });
    await expect(source.load({ columns: at('user.first_name') })).rejects.toThrow('without loss');
    await source.load({ columns: at('user.id') });
    expect(await source.query('select v, w from t')).toEqual([['5', null]]);
  });

  test('keep the values of a column that is no longer declared', async () => {
    const source = await archived({ id: 'text', n: 'integer' }, 'id,n\na,1\n');
    source.put({ 'present.csv': 'id,n\nb,x\n' });
    await source.load({ columns: { id: 'text' } });
    expect(await source.query()).toEqual([
      ['a', '1'],
      ['b', 'x'],
    ]);
  });
});

describe('an undeclared column', () => {
  const names = ({ table }) => table.columns.map(({ name }) => name).join();
  const declaration = { columns: { n: 'integer' }, on_change: 'replace' };

  test('goes when the last file that had it is corrected', async () => {
    const files = { 'a.csv': 'n,x,y\n1,p,q\n', 'b.csv': 'n,y\n2,\n', 'old.csv': 'n,z\n3,r\n' };
    const source = sourceWith(declaration, files);
    await source.load();
    rmSync(source.path('old.csv'));
    source.put({ 'a.csv': 'n\n1\n' });
    expect(names(await source.load())).toBe('n,y,z,_file,_row');
    expect(await source.query('select n, z from t order by n')).toEqual([
      ['1', null],
      ['2', null],
      ['3', 'r'],
    ]);

    await forgetFiles(source.options(), ['data/old.csv']);
    expect(names(await source.load())).toBe('n,y,_file,_row');
  });
});
