/** Records from a program, loaded as if they were one file of JSON Lines. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { MwError } from '@mw/partitioned-store';
import { removeTemporary } from '@mw/partitioned-store/internal';
import { LIMITS } from './limits.js';
import { loadAndCommit, type LoadOptions, type LoadResult } from './load.js';
import type { SourceDeclaration } from './source/declaration.js';
import { changeTarget } from './table/target.js';

/** What to load, and into which table. */
export interface RecordsOptions extends Omit<LoadOptions, 'source' | 'root' | 'full'> {
  /** Objects, or else the bytes of a file in any format. A Node stream of either will do. */
  readonly records: AsyncIterable<object> | Iterable<object>;
  /**
   * The `_file` of these rows. The same records under the same name are loaded once, so a retry is
   * safe. The default is a new name each time.
   */
  readonly name?: string;
  readonly source?: Omit<SourceDeclaration, 'files' | 'on_change'>;
}

/** Adds records to a source's table in one commit, with the casts and rejects of a file. */
export async function loadRecords(options: RecordsOptions): Promise<LoadResult> {
  const { records, name = newName(), scratch = tmpdir(), signal } = options;
  await mkdir(scratch, { recursive: true });
  const folder = await mkdtemp(join(scratch, `mw-${process.pid}-`));
  try {
    const location = join(folder, 'records');
    await pipeline(encodeRecords(records, name), createWriteStream(location), { signal });
    const source = { ...options.source, files: [] };
    return await changeTarget({ ...options, source }, (target) =>
      loadAndCommit({ ...target, given: [{ path: name, location }] }, options),
    );
  } finally {
    await removeTemporary(folder);
  }
}

/** Names sort by time, so that with a `key` the later records win. */
const newName = () => `records-${new Date().toISOString()}-${randomUUID()}`;

async function* encodeRecords(
  records: RecordsOptions['records'],
  file: string,
): AsyncGenerator<string | Uint8Array> {
  let block = '';
  let line = 0;
  for await (const record of records as AsyncIterable<unknown>) {
    line++;
    if (record instanceof Uint8Array || typeof record === 'string') yield record;
    else
      block += `${jsonOf(record, 0, (problem) => new MwError('BAD_RECORD', problem, { file, line }))}\n`;
    if (block.length < 1 << 18) continue;
    yield block;
    block = '';
  }
  yield block;
}

/** Unlike `JSON.stringify`, this keeps a bigint, and hides nothing as null or `{}`. */
function jsonOf(value: unknown, depth: number, refuse: (problem: string) => MwError): string {
  if (depth > LIMITS.depth)
    throw refuse(`a record holds itself, or is nested over ${LIMITS.depth} deep`);
  const inner = (each: unknown) => jsonOf(each, depth + 1, refuse);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`;
  if (value instanceof Date && Number.isNaN(value.getTime())) return '"Invalid Date"';
  if (typeof value === 'function' || typeof value === 'symbol')
    throw refuse(`a record holds a ${typeof value}`);
  if (typeof value !== 'object' || value === null || 'toJSON' in value)
    return JSON.stringify(value ?? null);
  if (Symbol.iterator in value && !(value instanceof Map))
    return `[${Array.from(value as Iterable<unknown>, inner).join()}]`;
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([key, each]) => `${JSON.stringify(String(key))}:${inner(each)}`).join()}}`;
}
