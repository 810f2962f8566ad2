/** How a file writes the numbers and dates of a source's columns. */
import { identifier } from '@mw/partitioned-store/duckdb';
import type { Batch, Reading, TextRows } from './batch.js';
import type { Spelling } from './casts/cast.js';
import { learnFormats, learnMarks } from './casts/spelling.js';
import type { DeclaredColumn } from './declared.js';
import { isNumeric, isTemporal } from './source-type.js';
import { cellText, fieldTypes, type RowRules } from './typed-rows.js';
import { fillTable } from './work-table.js';

export type Spellings = ReadonlyMap<string, Spelling>;

export const isSpelt = (column?: DeclaredColumn): boolean =>
  column !== undefined && (isNumeric(column.type) || isTemporal(column.type));

/** A format's own numbers have a point, whatever the source declares for text. */
export function declaredSpelling(
  { source: { decimal } }: Reading,
  batch: Batch,
  { type, format, truncate }: DeclaredColumn,
): Spelling {
  if (!isNumeric(type)) return { formats: format ? [format] : [], truncate };
  return { mark: batch.nativeNumbers && decimal === ',' ? undefined : decimal };
}

/** The spellings of a batch of one file, if they are not as declared. */
export async function learnSpellings(
  reading: Reading,
  alone: Batch,
  rulesFor: (batch: Batch) => RowRules,
): Promise<Spellings | undefined> {
  const { session, source } = reading;
  const { plan } = await fillTable(reading, 'cells', alone, (batch) => {
    const rules = rulesFor(batch);
    const present = rules.columns.filter(
      (each) => isSpelt(each) && rules.mapping.declared.has(each.name),
    );
    const select = (rows: TextRows) => {
      const list = present.map(({ name }) => {
        const field = rules.mapping.declared.get(name) ?? 0;
        return `${rows.ready?.has(field) ? 'null::text' : `trim(${cellText(rows, field, rules.nulls)})`} as ${identifier(name)}`;
      });
      return `select ${list.join(', ')} from (${rows.sql})`;
    };
    return { types: fieldTypes(batch, rules), select, present };
  });

  const texts = ({ name }: DeclaredColumn) => `select ${identifier(name)} as text from cells`;
  const numbers = plan.present.filter(({ type }) => isNumeric(type));
  const marks = await learnMarks(session, numbers.map(texts), source.decimal, alone);
  const spellings = new Map<string, Spelling>(
    numbers.map(({ name }, n) => [name, { mark: marks[n] }]),
  );
  for (const column of plan.present.filter(({ type }) => isTemporal(type))) {
    const { formats } = await learnFormats(session, texts(column), column.format);
    spellings.set(column.name, { formats, truncate: column.truncate });
  }
  await session.run('drop table cells');
  const differs = (column: DeclaredColumn) =>
    JSON.stringify(spellings.get(column.name)) !==
    JSON.stringify(declaredSpelling(reading, alone, column));
  return plan.present.some(differs) ? spellings : undefined;
}
