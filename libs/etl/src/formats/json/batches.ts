/** JSON Lines, arrays of records, and files of one object. */
import { MwError } from '@mw/partitioned-store';
import { SqlError } from '@mw/partitioned-store/duckdb';
import { fileList, identifier } from '@mw/partitioned-store/duckdb/internal';
import type { InspectedFile } from '../../files/inspect.js';
import { compressionOf, isUtf8, readText } from '../../files/read.js';
import { LIMITS } from '../../limits.js';
import { headerKey } from '../../rows/header-names.js';
import { knownHeaders } from '../../rows/match-header.js';
import { isNested } from '../../source/column-type.js';
import {
  groupFiles,
  type Batch,
  type FieldTypes,
  type ReadContext,
  type TextRows,
} from '../batch.js';
import { readDocuments } from './documents.js';
import { keyCollector, recordOf, type Fields } from './fields.js';

/** Below this, DuckDB takes longer to open a file than we take to read it. */
const LARGE = 1 << 16;
const SAMPLE = 1000;

/** Groups files by whether DuckDB can read them exactly. */
export async function* jsonBatches(
  files: readonly InspectedFile[],
  reading: ReadContext,
): AsyncGenerator<Batch> {
  const { source, columns } = reading;
  const flat =
    isUtf8(source.encoding) &&
    columns.every(({ path, type }) => path === undefined && type !== 'json' && !isNested(type));
  const keyed = files.map((file) => {
    const ordinary =
      flat && file.size >= LARGE && file.exactJson === true && /^\{\s*"/.test(file.opening ?? '');
    const compression = (ordinary ? compressionOf(file) : undefined) ?? 'uncompressed';
    return [file, { ordinary, compression }] as const;
  });
  for (const { files: group, key } of groupFiles(keyed)) {
    yield (
      (key.ordinary ? await sampledBatch(group, key.compression, reading) : undefined) ??
      (await thoroughBatch(group, reading))
    );
  }
}

async function readFields(
  files: readonly InspectedFile[],
  { source, columns, session }: ReadContext,
  sampled = false,
): Promise<Fields> {
  const collector = keyCollector(columns);
  for (const file of files) {
    let count = 0;
    for await (const documents of readDocuments(readText(file, source.encoding), file.path)) {
      session.signal?.throwIfAborted();
      for (const document of documents) collector.add(document, file.path);
      if (sampled && (count += documents.length) >= SAMPLE) break;
    }
  }
  return collector.fields();
}

function batchOf(files: readonly InspectedFile[], fields: Fields, { source }: ReadContext): Batch {
  return {
    files,
    header: fields.header,
    nativeNumbers: true,
    json: true,
    async *records(file, types) {
      for await (const documents of readDocuments(readText(file, source.encoding), file.path)) {
        yield documents.map((document) => recordOf(document, fields, types, file.path));
      }
    },
  };
}

async function thoroughBatch(
  files: readonly InspectedFile[],
  reading: ReadContext,
): Promise<Batch> {
  const fields = await readFields(files, reading);
  const known = knownHeaders(reading.columns);
  const { header } = fields;
  if (known.size > 0 && header.length > 0 && !header.some((key) => known.has(headerKey(key)))) {
    const problem = `no key matches a declared column. The records have: ${header.slice(0, 10).join(', ').slice(0, 200)}`;
    throw new MwError('NO_HEADER', problem, {
      file: files[0]?.path,
      hint: "Check the source's `files`, or add these names as aliases.",
    });
  }
  return batchOf(files, fields, reading);
}

/** Takes the keys from the first records. DuckDB fails on a later one that has another. */
async function sampledBatch(
  files: readonly InspectedFile[],
  compression: string,
  reading: ReadContext,
): Promise<Batch | undefined> {
  const fields = await readFields(files, reading, true);
  const { header, fieldOf } = fields;
  const known = knownHeaders(reading.columns);
  const lacking = reading.columns.some(
    ({ required, name }) => required && !header.some((key) => headerKey(key) === headerKey(name)),
  );
  if (fieldOf.size !== header.length || lacking || !header.some((key) => known.has(headerKey(key))))
    return undefined;

  // Only when it finds the keys itself does DuckDB mind one that it doesn't know.
  const read = (
    some: readonly InspectedFile[],
  ) => `read_json(${fileList(some.map(({ location }) => location))},
    format = 'newline_delimited', records = true, compression = '${compression}',
    hive_partitioning = false, maximum_depth = 1, sample_size = ${SAMPLE}, maximum_object_size = ${LIMITS.rowLength},
    map_inference_threshold = -1, field_appearance_threshold = 0)`;
  const found = await reading.session.describe(`from ${read(files)}`).catch((error: unknown) => {
    if (error instanceof SqlError) return [];
    throw error;
  });
  const agreed =
    found.length === header.length &&
    found.every(({ name, type }) => fieldOf.has(name) && type.alias === 'JSON');
  if (!agreed || header.some((key) => /^file_index$/i.test(key))) return undefined;
  return {
    ...batchOf(files, fields, reading),
    // For other files than these, DuckDB would take another sample.
    direct: (some, types) => (some === files ? directRows(read(files), header, types) : undefined),
    thorough: (some) => thoroughBatch(some, reading),
  };
}

/** Each value arrives as JSON that DuckDB wrote again, so it fails where the first spelling matters. */
function directRows(read: string, header: readonly string[], types: FieldTypes): TextRows {
  const isText = (field: number) => (types[field] ?? 'text') === 'text';
  const cells = header.map((key, field) => {
    const value = identifier(key);
    const parsed = `${value} ->> '$'`;
    // A number sorts before `a`. It is its own text, and need not be parsed again. An object may
    // be Extended JSON, which only our reader knows.
    const lazily = `case when prefix(${value}, '"') then ${parsed}
      when ${value}::varchar < 'a' then ${value}::varchar
      when prefix(${value}, '{') then error('an object as a value')
      else nullif(${value}::varchar, 'null') end`;
    return `${isText(field) ? parsed : lazily} as c${field}`;
  });
  const respelt = header.flatMap((key, field) => {
    const value = identifier(key);
    const unchanged = `regexp_full_match(${value}, '-?[1-9]\\d*|0|true|false|null')`;
    return isText(field) ? `(not prefix(${value}, '"') and not ${unchanged})` : [];
  });
  const fault = `if(${[...respelt, 'false'].join(' or ')}, error('a fraction, list or object as text'), false)`;
  return {
    cell: (field) => `nullif(c${field}, '')`,
    sql: `select file_index::integer as file, ${fault} as fault, ${cells.join(', ')} from ${read}`,
  };
}
