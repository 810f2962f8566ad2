import { expect, test } from 'vitest';
import { json, mw } from '#testing/command';
import { folder, write } from '#testing/files';

test('log and diff, from the command line', () => {
  const dir = folder({
    'mw.yaml': 'sources:\n  raw.t: { files: data, columns: { item: text, n: integer } }',
    'models/m/items.sql': '/*--- grain: item ---*/ select item, sum(n) as n from raw.t group by 1',
    'data/a.csv': 'item,n\npear,1\n',
  });
  mw(dir, 'build');
  write(dir, { 'data/late.csv': 'item,n\npear,2\n\u001b[2Jplum,4\n' });
  mw(dir, 'build');

  expect(mw(dir, 'log', '--limit', '1').stdout).toMatch(
    /^Release 2 [^]*new data\/late.csv: 2 rows[^]*m.items +raw.t changed[^]*2 checks passed\n$/,
  );
  expect(json(dir, 'log', 'm.items', '--json').releases).toMatchObject([
    { release: 2, tables: [{ name: 'm.items' }] },
    { release: 1 },
  ]);

  const diff = (...flags) => mw(dir, 'diff', '--since', '1', ...flags).stdout;
  expect(diff()).toMatch(/2 tables differ[^]*\+6 \(1 → 7\)[^]*1 → 3[^]*\\u001b\[2Jplum/);
  expect(diff('--format', 'markdown')).not.toMatch('pear');
  expect(diff('--format', 'markdown', '--examples')).toMatch('| ~ | `pear` | `1` → `3` |');
  expect(JSON.parse(diff('--select', 'm.*', '--format', 'json')).tables).toMatchObject([
    { name: 'm.items', added: 1, removed: 0, changed: 1 },
  ]);
  expect(mw(dir, 'diff').status).toBe(2);
});
