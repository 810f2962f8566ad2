import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import * as store from '@mw/partitioned-store';
import { afterAll, expect } from 'vitest';

// Python is slow to start, so one process serves all the tests of a file.
const peer = spawn('./python.sh', ['peer.py'], { stdio: ['pipe', 'pipe', 'inherit'] });
const lines = createInterface({ input: peer.stdout })[Symbol.asyncIterator]();
afterAll(() => void peer.stdin.end());

/** What peer.py answers to each request. */
export function python(...requests) {
  return Promise.all(
    requests.map(async (request) => {
      peer.stdin.write(`${JSON.stringify(request)}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`peer.py ended before it answered ${JSON.stringify(request)}`);
      return JSON.parse(value);
    }),
  );
}

/** A value as peer.py prints it: integers as text, and floats and bytes in hex. */
function plain(value, type) {
  if (value === null || typeof value === 'boolean') return value;
  if (type.fields)
    return Object.fromEntries(type.fields.map((f) => [f.name, plain(value[f.name], f.type)]));
  if (type.keyType)
    return value.map((e) => ({
      key: plain(e.key, type.keyType),
      value: plain(e.value, type.valueType),
    }));
  if (type.elementType) return value.map((each) => plain(each, type.elementType));
  if (type === 'binary') return Buffer.from(value).toString('hex');
  if (!/float|double/.test(type) || Number.isNaN(value)) return String(value);
  return Buffer.from(new Float64Array([value]).buffer)
    .reverse()
    .toString('hex');
}

export const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

export async function ours(table, where?) {
  const rows = [];
  for await (const row of store.scan(table, { where }))
    rows.push(plain(row, { fields: table.columns }));
  return sorted(rows);
}

export async function expectSameRows(tables) {
  const answers = await python(
    ...tables.map(({ dir, version }) => ({ action: 'read', dir, version })),
  );
  for (const [n, table] of tables.entries())
    expect(sorted(answers[n]), `${table.dir} at ${table.version}`).toEqual(await ours(table));
}
