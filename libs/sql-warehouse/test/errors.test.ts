import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder } from '#testing/files';
import { query } from '../src/index.js';
import { daily, events, model, warehouseWith } from './support.js';

describe('a bad model gives one message, with its line', () => {
  test.each([
    [
      'select 1 as x\nfrom raw.evnts',
      'a.m.sql:2: no table named raw.evnts\nDid you mean raw.events?',
    ],
    ['from events', 'no table named events\nDid you mean raw.events?'],
    [
      daily("-- é\nselect dt, 'ééééééééééééé' as e,\n  idd from raw.events"),
      'a.m.sql:7: no column named idd\nDid you mean id',
    ],
    ['select 1\n\nfrm x y', 'a.m.sql:3: syntax error'],
    ['select\n  lenght(id) from raw.events', /a.m.sql:2: .*lenght[^]*length/],
    ['select id::int as n from raw.events', "a.m.sql:1: Could not convert string 'e1'"],
    [
      daily("select dt, 'é' as e,\n  1 as x,\n  id::int as n\nfrom raw.events"),
      "a.m.sql:7: Could not convert string 'e1'",
    ],
    ['select 1 as x; select 2 as x', 'one SELECT statement'],
    ['drop table raw.events', 'one SELECT statement'],
    ['', 'one SELECT statement'],
    ['select $1 as x', 'cannot have parameters'],
    ['select $x as x', 'no variable named x'],
    ['select 1 as x, 2 as X', 'two columns are named X'],
    ['select interval 1 day as gap', 'the column gap holds INTERVAL'],
    ['from a.m', 'a.m.sql:1: a cycle: a.m reads a.m'],
    [
      model('description: x\npartiton: dt', 'select 1'),
      'a.m.sql:3: unknown key "partiton". Did you mean partition?',
    ],
    [model('grain: [a', 'select 1'), /a.m.sql:\d: /],
    [model('partition: day', 'from raw.events'), 'a.m.sql:2: no column named day'],
    [
      model('partition: x', 'select 1.5::double as x'),
      'a.m.sql:2: the partition column x is a double',
    ],
    [daily(`select timestamp '2026-03-01 10:00' as dt, 1 as x`), 'has a time of day'],
    [
      model('columns:\n  xx: a typo', 'from raw.events'),
      'a.m.sql:3: no column named xx\nDid you mean x?',
    ],
    [
      model('checks:\n  - not_null: id\n  - expect: y > 0', 'from raw.events'),
      /a.m.sql:4: .*"y" not found/,
    ],
    [
      model('checks:\n  - expect: x > (select 1)', 'from raw.events'),
      'a.m.sql:3: an expect is a condition on one row',
    ],
    [model('checks:\n  - severity: warn', 'from raw.events'), 'exactly one of'],
    [
      model('checks:\n  - references: { id: raw.event.id }', 'from raw.events'),
      'a.m.sql:3: no table named raw.event',
    ],
    ['/*---\ngrain: [x]\nselect 1', 'not closed'],
    [`select 1 as x\n${model('grain: [x]', '')}`, 'a.m.sql:2: the header must come before'],
  ])('%s', async (text, message) => {
    const warehouse = warehouseWith({
      'a.m': text,
      'a.after': 'from a.m',
      'b.apart': 'select 1 as one',
    });
    await warehouse.write('raw.events', events([1]));
    const result = await warehouse.build();
    expect(() => {
      throw result['a.m'].error;
    }).toThrow(message);
    expect([result.ok, result['a.after'].status]).toEqual([false, 'skipped']);
    expect(await warehouse.rows('from b.apart')).toEqual([[1]]);
  });

  test('a cycle is reported once', async () => {
    const { tables } = await warehouseWith({
      'a.x': 'from a.y',
      'a.y': 'from a.z',
      'a.z': '\nfrom a.x',
    }).build();
    expect(tables.map(({ status }) => status)).toEqual(['failed', 'skipped', 'skipped']);
    expect(tables[0].reason).toBe('a.z.sql:2: a cycle: a.z reads a.x reads a.y reads a.z');
  });

  test('a glob in a header, a CTE, a last comment and a semicolon are fine', async () => {
    const text = model(
      'description: from data/*.csv',
      'with Events as (select 1 as x) from events; -- end',
    );
    const warehouse = warehouseWith({ 'a.m': `\ufeff${text.replaceAll('\n', '\r\n')}` });
    await warehouse.build();
    expect(await warehouse.rows('from A.M;')).toEqual([[1]]);
  });
});

describe('nothing but warehouse tables can be read', () => {
  test.each([
    (file) => `from '${file}'`,
    (file) => `from read_csv('${file}')`,
    (file) => `select (select content from read_text('${file}')) as x`,
    (file) => `from query('from ''${file}''')`,
    (file) => `from glob('${file}')`,
    (file) => `from (with "${file}" as (select 1) select 1), "${file}"`,
    (file) => `copy (select 1) to '${file}'`,
  ])('case %#', async (sqlFor) => {
    const text = sqlFor(join(folder({ 'private.csv': 'a\n1\n' }), 'private.csv'));
    const warehouse = warehouseWith({ 'a.m': text });
    const refusal = /as a file|not allowed|one SELECT|disabled/;
    expect((await warehouse.build())['a.m'].reason).toMatch(refusal);
    await expect(query(text, warehouse.options())).rejects.toThrow(refusal);
  });
});

describe('queries', () => {
  test('bind parameters, with defaults from the header', async () => {
    const warehouse = warehouseWith({});
    await warehouse.write('raw.events', events([1, 2, 3]));
    await warehouse.build();
    const saved = model(
      'params: { since: 2026-03-03 }',
      'select id from raw.events where dt >= $since or id = $id order by id',
    );
    expect(await warehouse.rows(saved, { params: { id: "' or 1=1 --" } })).toEqual([['e3']]);
    expect(
      await warehouse.rows(saved, { params: { id: 'e1', since: '2026-03-02' }, limit: 2 }),
    ).toEqual([['e1'], ['e2']]);
    await expect(warehouse.rows(saved)).rejects.toThrow('no value for the parameter $id');
  });

  test('say when a table is not built yet', () =>
    expect(warehouseWith({ 'a.m': 'select 1 as x' }).rows('from a.m')).rejects.toThrow(
      'a.m has not been built',
    ));
});
