/** What each `mw dremel` command prints or writes. */
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import * as dremel from '@mw/dremel';
import { stateName } from '@mw/dremel/internal';
import { parquetChunks } from '@mw/dremel/parquet';
import { counted } from '@mw/partitioned-store/text';
import { replaceFile } from '@mw/project/internal';
import { grid } from '../print/grid.js';
import { print, tell, visible } from '../print/terminal.js';
import {
  columnsJson,
  inferSchema,
  parquetIn,
  readColumns,
  readSchema,
  shredFile,
  type Input,
} from './files.js';

export interface Flags extends dremel.Selection {
  readonly schema?: string;
  readonly format?: string;
  readonly output?: string;
  readonly strict?: boolean;
  readonly trace?: boolean;
}

/**
 * Bytes of input in one batch. A table is aligned in memory, and a line of JSON must be short
 * enough to read back.
 */
const BATCH_BYTES = { table: 2 ** 15, json: 2 ** 18, parquet: 2 ** 24 };

async function send(
  chunks: AsyncIterable<string | Uint8Array>,
  { signal }: Input,
  output?: string,
) {
  if (output === undefined) return pipeline(chunks, process.stdout, { end: false, signal });
  await replaceFile(output, (temporary) =>
    pipeline(chunks, createWriteStream(temporary), { signal }),
  );
  tell(`Wrote ${output}`);
}

export async function shred(
  input: Input,
  flags: Flags,
  format: keyof typeof BATCH_BYTES,
): Promise<void> {
  const schema = flags.schema === undefined ? await inferSchema(input) : readSchema(flags.schema);
  const unknown = new Map<string, number>();
  async function* batches() {
    for await (const batch of shredFile(input, schema, {
      size: BATCH_BYTES[format],
      strict: flags.strict,
    })) {
      for (const [path, count] of batch.unknown)
        unknown.set(path, (unknown.get(path) ?? 0) + count);
      yield batch;
    }
  }
  async function* texts() {
    for await (const batch of batches())
      yield `${format === 'json' ? columnsJson(schema, batch) : Array.from(batch.values(), table).join('\n')}\n`;
  }
  const types =
    format === 'parquet' && !('types' in schema) ? await dremel.leafTypes(batches()) : undefined;
  unknown.clear();
  await send(
    format === 'parquet' ? parquetChunks(schema, batches(), { types }) : texts(),
    input,
    flags.output,
  );
  for (const [path, count] of unknown)
    tell(visible(`${path} is not in the schema, and was left out ${counted(count, 'time')}.`));
}

function table(column: dremel.Column): string {
  const { path, maxR, maxD } = column.field;
  const rows = Array.from(column.entries(), ([value, r, d]) => [
    value === null ? null : dremel.stringifyJson(value),
    String(r),
    String(d),
  ]);
  return `${visible(path)} (max r ${maxR}, max d ${maxD})\n${grid(['value', 'r', 'd'], rows)}`;
}

export async function assemble(input: Input, { select, trace, output }: Flags): Promise<void> {
  async function* lines() {
    let before = 0;
    for await (const { schema, columns } of readColumns(input, { select })) {
      const records = dremel.assemble(schema, columns, { select });
      if (trace) {
        for (const line of dremel.traceLines(dremel.trace(schema, columns, { select }), before))
          yield `${visible(line)}\n`;
      } else {
        yield records.map((record) => `${dremel.stringifyJson(record)}\n`).join('');
      }
      before += records.length;
    }
  }
  await send(lines(), input, output);
}

export async function fsm(input: Input, flags: Flags): Promise<void> {
  const isRecords = flags.schema === undefined && /\.(json|jsonl|ndjson)(\.gz)?$/i.test(input.name);
  const schema =
    (await parquetIn(input))?.schema ??
    (isRecords ? await inferSchema(input) : readSchema(input.location, input.name));
  const states = dremel.buildFsm(schema, flags);
  if (flags.format === 'mermaid') return print(dremel.fsmMermaid(states));
  const levels = [
    ...Array(states.reduce((most, { next }) => Math.max(most, next.length), 0)).keys(),
  ];
  const rows = states.map(({ field, next }) => [
    field.path,
    ...levels.map((r) => (r < next.length ? stateName(states, next[r] ?? 0) : '')),
  ]);
  print(grid(['from', ...levels.map((r) => `r = ${r}`)], rows));
}
