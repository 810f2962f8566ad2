/** Reads every row of some files, and keeps each column's distinct values as the evidence for its type. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { MwError, type DataType } from '@mw/partitioned-store';
import Papa from 'papaparse';
import type { Batch, Reading, TextRows } from '../batch.js';
import { learnMarks } from '../casts/spelling.js';
import { readCsvSql } from '../delimited/batches.js';
import { batchesOf } from '../formats.js';
import { plainToken } from '../json/extended.js';
import { membersOf, partsOfJson, unquote } from '../json/tokens.js';
import { distinctNames, strictKey } from '../names.js';
import type { Surveyed } from '../survey.js';
import { cellText } from '../typed-rows.js';
import { fillTable } from '../work-table.js';
import { setAsideMargins } from './margins.js';
import { numbersAmong } from './number.js';
import type { Sample } from './sample.js';

/** Past this many keys, an object is data and no struct. */
export const MAX_FIELDS = 100;

/** What was seen of a column, or of a place inside one. */
export interface Evidence {
  readonly samples: Sample[];
  /** The kinds of JSON value seen. Delimited text has none. */
  readonly kinds: Set<'string' | 'number' | 'boolean' | 'object' | 'array'>;
  readonly fields: Map<string, Evidence>;
  item?: Evidence;
}

export interface FoundColumn extends Evidence {
  readonly name: string;
  readonly header: string;
  /** The header's {@link strictKey}. */
  readonly key: string;
  /** Its types in files that have types. */
  readonly types: DataType[];
  /** A few of its values, as they are written. */
  readonly shown: Set<string>;
}

const noEvidence = (): Evidence => ({ samples: [], kinds: new Set(), fields: new Map() });

export async function gatherEvidence(files: readonly Surveyed[], reading: Reading) {
  const found = new Map<string, FoundColumn>();
  const counts = { rows: 0, malformed: 0, totals: 0 };
  const tables: Pick<Batch, 'files' | 'settings'>[] = [];
  for await (const batch of batchesOf(files, reading)) {
    const seen = new Map<string, number>();
    const columnAt = (text: string, field: number) => {
      const name = /[\p{L}\p{N}]/u.test(text) ? text : `column_${field + 1}`;
      const key = strictKey(text || name);
      seen.set(key, (seen.get(key) ?? 0) + 1);
      const id = `${seen.get(key) ?? 0} ${key}`;
      const column = found.get(id) ?? {
        ...noEvidence(),
        name,
        header: text,
        key,
        types: [],
        shown: new Set(),
      };
      found.set(id, column);
      return column;
    };
    const gather = batch.json ? gatherJson : gatherCells;
    const { rows, faults, totals } = await gather(batch, reading, columnAt);
    counts.rows += rows;
    counts.malformed += faults;
    counts.totals += totals;
    if (!batch.json && !batch.types) tables.push({ files: batch.files, settings: batch.settings });
  }
  return { found: named([...found.values()]), settings: sharedSettings(tables), ...counts };
}

/** Gives the columns their names, and a file that proves no decimal mark the one that the others prove. */
function named(columns: readonly FoundColumn[]): FoundColumn[] {
  const names = distinctNames(columns.map(({ name }) => name));
  const marks = columns.flatMap(({ samples }) =>
    samples.flatMap(({ mark, native }) => (native ? [] : (mark ?? []))),
  );
  const shared = new Set(marks).size === 1 ? marks[0] : undefined;
  return columns.map((column, n) => ({
    ...column,
    name: names[n] ?? column.name,
    samples: column.samples.map((each) =>
      each.native ? each : { ...each, mark: each.mark ?? shared },
    ),
  }));
}

/** A key holds for every file of a source, so it is written only if all of them showed it. */
function sharedSettings(
  tables: readonly Pick<Batch, 'files' | 'settings'>[],
): NonNullable<Batch['settings']> {
  const headless = tables.find(({ settings }) => settings?.header === false);
  const headed = tables.find(({ settings }) => settings?.header !== false);
  if (headless && headed) {
    throw new MwError(
      'NO_HEADER',
      `this file has no header, and ${headed.files[0]?.path ?? ''} has one`,
      {
        file: headless.files[0]?.path,
        hint: 'Add a header to it, or make it a source of its own.',
      },
    );
  }
  const shared = Object.entries(tables[0]?.settings ?? {}).filter(([key]) =>
    tables.every(({ settings = {} }) => key in settings),
  );
  return Object.fromEntries(shared);
}

type ColumnAt = (header: string, field: number) => FoundColumn;

async function gatherCells(batch: Batch, reading: Reading, columnAt: ColumnAt) {
  const { session, source } = reading;
  const { header, files, types } = batch;
  const select = (rows: TextRows) => {
    const cells = header.map(
      (_, field) =>
        `${types ? `c${field}::varchar` : cellText(rows, field, source.nulls ?? [])} as c${field}`,
    );
    return `select file, fault, ${cells.join(', ')} from (${rows.sql})`;
  };
  await fillTable(reading, 'cells', batch, () => ({ types: [], select }));
  const count = async (rows: string) =>
    (await session.row<{ n: number }>(`select count(*)::double as n from ${rows}`)).n;
  const rows = await count('cells');
  const totals = types ? 0 : await setAsideMargins(batch, reading);
  const faults = await count('cells where fault');

  const texts: string[] = [];
  for (const field of header.keys()) {
    const table = `values_${randomUUID().replaceAll('-', '')}`;
    await session.define(
      'table',
      table,
      `select distinct c${field} as text from cells where c${field} is not null ${types ? 'limit 3' : ''}`,
    );
    texts.push(`from ${table}`);
  }
  const marks = types
    ? []
    : await learnMarks(session, texts.map(numbersAmong), source.decimal, batch);
  for (const field of header.keys()) {
    const values = await session.rows<{ text: string }>(
      `${texts[field] ?? ''} order by text limit 3`,
    );
    if (header[field] === '' && values.length === 0) continue;
    const column = columnAt(header[field] ?? '', field);
    for (const { text } of values) column.shown.add(text);
    const type = types?.[field];
    if (type) column.types.push(type);
    else
      column.samples.push({
        path: files[0]?.path ?? '',
        texts: texts[field] ?? '',
        mark: marks[field],
        native: batch.nativeNumbers,
        pointInDoubt: batch.pointInDoubt,
      });
  }
  return { rows, faults, totals };
}

async function gatherJson(given: Batch, { session, scratch }: Reading, columnAt: ColumnAt) {
  const batch = (await given.thorough?.(given.files)) ?? given;
  const columns = batch.header.map(columnAt);
  const types = columns.map(() => 'json' as const);
  const leaves = new Map<Evidence, number>();
  const counts = { rows: 0, faults: 0, totals: 0 };
  let cells: [number, string][] = [];

  const note = (evidence: Evidence, written: string): void => {
    const token = plainToken(written);
    if (token === 'null' || token === '' || token === '""') return;
    if (token.startsWith('[')) {
      evidence.kinds.add('array');
      for (const item of partsOfJson(token)) note((evidence.item ??= noEvidence()), item);
    } else if (token.startsWith('{')) {
      evidence.kinds.add('object');
      for (const [name, value] of evidence.fields.size > MAX_FIELDS ? [] : membersOf(token)) {
        const field = evidence.fields.get(name) ?? noEvidence();
        evidence.fields.set(name, field);
        note(field, value);
      }
    } else {
      evidence.kinds.add(
        token.startsWith('"') ? 'string' : /^[tf]/.test(token) ? 'boolean' : 'number',
      );
      if (!leaves.has(evidence)) leaves.set(evidence, leaves.size);
      // Text this long is neither a number nor a date, and its start says as much.
      cells.push([leaves.get(evidence) ?? 0, unquote(token).slice(0, 400)]);
    }
  };
  async function* lines() {
    for (const file of batch.files) {
      for await (const records of batch.records(file, types)) {
        for (const { cells: tokens, fault } of records) {
          counts.rows++;
          if (fault) counts.faults++;
          for (const [field, column] of columns.entries()) {
            const token = tokens[field] ?? '';
            if (token !== '' && column.shown.size < 3) column.shown.add(unquote(plainToken(token)));
            note(column, token);
          }
        }
        if (cells.length > 0) yield `${Papa.unparse(cells, { newline: '\n' })}\n`;
        cells = [];
      }
    }
  }
  const [copy, table] = [
    join(scratch, `${randomUUID()}.csv`),
    `leaves_${randomUUID().replaceAll('-', '')}`,
  ];
  await pipeline(lines, createWriteStream(copy), { signal: session.signal });
  const read = readCsvSql(
    [copy],
    ['leaf', 'text'],
    `delim = ',', header = false, new_line = '\\n'`,
  );
  await session.define(
    'table',
    table,
    `select distinct c0::integer as leaf, c1 as text from ${read} order by leaf`,
  );
  for (const [evidence, leaf] of leaves) {
    evidence.samples.push({
      path: batch.files[0]?.path ?? '',
      texts: `select text from ${table} where leaf = ${leaf}`,
      mark: '.',
      native: true,
    });
  }
  return counts;
}
