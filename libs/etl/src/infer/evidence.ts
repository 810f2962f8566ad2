/** Reads every row of some files, and keeps each column's distinct values as the evidence for its type. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { DataType } from '@mw/partitioned-store';
import Papa from 'papaparse';
import type { Batch, Reading, TextRows } from '../batch.js';
import { learnMarks } from '../casts/spelling.js';
import { readCsvSql } from '../delimited/batches.js';
import { batchesOf } from '../formats.js';
import { membersOf, partsOfJson, unquote } from '../json/tokens.js';
import { distinctNames, headerKey } from '../names.js';
import type { Surveyed } from '../survey.js';
import { cellText } from '../typed-rows.js';
import { fillTable } from '../work-table.js';
import { setAsideMargins } from './margins.js';
import type { Sample } from './scalar.js';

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
  /** Its types in files that have types. */
  readonly types: DataType[];
  /** A few of its values, as they are written. */
  readonly shown: Set<string>;
}

const noEvidence = (): Evidence => ({ samples: [], kinds: new Set(), fields: new Map() });

export async function gatherEvidence(files: readonly Surveyed[], reading: Reading) {
  const found = new Map<string, FoundColumn>();
  const counts = { rows: 0, malformed: 0 };
  for await (const batch of batchesOf(files, reading)) {
    const columnAt = (field: number, name: string) => {
      const column = found.get(headerKey(name)) ?? {
        ...noEvidence(),
        name,
        header: batch.header[field] ?? '',
        types: [],
        shown: new Set(),
      };
      found.set(headerKey(name), column);
      return column;
    };
    const { rows, faults } = await (batch.json ? gatherJson : gatherCells)(
      batch,
      reading,
      columnAt,
    );
    counts.rows += rows;
    counts.malformed += faults;
  }
  return { found: [...found.values()], ...counts };
}

type ColumnAt = (field: number, name: string) => FoundColumn;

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
  const counts = await session.row<{ rows: number; faults: number }>(
    'select count(*)::double as rows, count(*) filter (fault)::double as faults from cells',
  );
  if (!types) await setAsideMargins(batch, reading);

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
  const marks = types ? [] : await learnMarks(session, texts, source.decimal, batch);
  for (const [field, name] of distinctNames(header).entries()) {
    const values = await session.rows<{ text: string }>(
      `${texts[field] ?? ''} order by text limit 3`,
    );
    if (header[field] === '' && values.length === 0) continue;
    const column = columnAt(field, name);
    for (const { text } of values) column.shown.add(text);
    const type = types?.[field];
    if (type) column.types.push(type);
    else
      column.samples.push({
        path: files[0]?.path ?? '',
        texts: texts[field] ?? '',
        mark: marks[field],
      });
  }
  return counts;
}

async function gatherJson(given: Batch, { session, scratch }: Reading, columnAt: ColumnAt) {
  const batch = (await given.thorough?.(given.files)) ?? given;
  const columns = distinctNames(batch.header).map((name, field) => columnAt(field, name));
  const types = columns.map(() => 'json' as const);
  const leaves = new Map<Evidence, number>();
  const counts = { rows: 0, faults: 0 };
  let cells: [number, string][] = [];

  const note = (evidence: Evidence, token: string): void => {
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
            if (token !== '' && column.shown.size < 3) column.shown.add(unquote(token));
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
    });
  }
  return counts;
}
