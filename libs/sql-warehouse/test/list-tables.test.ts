import { append, createTable, tableDir } from '@mw/partitioned-store';
import { expect, test } from 'vitest';
import { folder } from '#testing/files';
import { listTables } from '../src/index.js';

test("a partition's rows are counted across a table's other partition columns", async () => {
  const warehouse = folder();
  const columns = ['a', 'b', 'c'].map((name) => ({ name, type: 'string' }));
  const table = await createTable(tableDir(warehouse, 'raw.t'), {
    columns,
    partitionBy: ['a', 'b'],
  });
  await append(table, [
    { a: 'x', b: '1' },
    { a: 'x', b: '2' },
    { a: 'y', b: '1' },
  ]);
  const [{ stored }] = await listTables({ warehouse, draft: true });
  expect(stored).toMatchObject({ partitions: ['x', 'y'], partitionRows: [2, 1] });
});
