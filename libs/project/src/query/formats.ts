/** Streams a query's result as JSON or CSV text. No number is rounded. */
import { csvLines, escapeFormula } from '@mw/etl/internal';
import type { ResultColumn, ResultStream, Value } from '@mw/partitioned-store/duckdb';

type Type = ResultColumn['type'];

const isDecimal = (type: Type) => 'scale' in type;
const isText = (type: Type) => /^(VARCHAR|ENUM)(\(.*\))?$/s.test(type.toString());

/** A value as JSON. Decimals and 64-bit integers are numbers, written in full. */
function jsonText(value: Value, type: Type): string {
  if (value === null || typeof value === 'boolean' || typeof value === 'bigint')
    return String(value);
  // JSON has no NaN or Infinity, and null would hide them.
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : `"${value}"`;
  if (typeof value === 'string') return isDecimal(type) ? value : JSON.stringify(value);
  if (value instanceof Uint8Array) return `"${Buffer.from(value).toString('base64')}"`;

  const fields = (object: Value, types: readonly (readonly [string, Type])[]) => {
    const of = object as Record<string, Value>;
    return `{${types.map(([name, each]) => `${JSON.stringify(name)}:${jsonText(of[name] ?? null, each)}`).join(',')}}`;
  };
  if ('entryNames' in type)
    return fields(
      value,
      type.entryNames.map((name) => [name, type.typeForEntry(name)]),
    );
  if (!('valueType' in type)) return JSON.stringify(value);
  const items = (value as readonly Value[]).map((item) =>
    'keyType' in type
      ? fields(item, [
          ['key', type.keyType],
          ['value', type.valueType],
        ])
      : jsonText(item, type.valueType),
  );
  return `[${items.join(',')}]`;
}

/** A value as the text of one cell. Lists and structs are JSON. */
export function cellText(value: Value, type: Type): string | null {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (value === null) return null;
  return typeof value === 'object' ? jsonText(value, type) : String(value);
}

/** A query's result, with each value as exact text. */
export interface Cells {
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly rows: readonly (readonly (string | null)[])[];
}

/** Reads a whole result as {@link cellText} gives it. */
export async function readCells({ columns, batches }: ResultStream): Promise<Cells> {
  const rows = [];
  for await (const batch of batches)
    for (const row of batch)
      rows.push(columns.map(({ type }, n) => cellText(row[n] ?? null, type)));
  return { columns: columns.map(({ name, type }) => ({ name, type: type.toString() })), rows };
}

/** A result as a JSON array, with one object on each line. */
export async function* jsonChunks({ columns, batches }: ResultStream): AsyncGenerator<string> {
  const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
  let before = '[\n';
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    const lines = batch.map(
      (row) =>
        `{${columns.map(({ type }, n) => `${keys[n] ?? ''}${jsonText(row[n] ?? null, type)}`).join(',')}}`,
    );
    yield before + lines.join(',\n');
    before = ',\n';
  }
  yield before === '[\n' ? '[]\n' : '\n]\n';
}

/** @param escape Keep a spreadsheet from running text as a formula. */
export async function* csvChunks(
  { columns, batches }: ResultStream,
  escape: boolean,
): AsyncGenerator<string> {
  const guarded = columns.map(({ type }) => escape && isText(type));
  yield csvLines([columns.map(({ name }) => (escape ? escapeFormula(name) : name))]);
  for await (const batch of batches) {
    const cells = (row: Value[]) =>
      columns.map(({ type }, n) => {
        const text = cellText(row[n] ?? null, type);
        return text !== null && guarded[n] ? escapeFormula(text) : text;
      });
    yield csvLines(batch.map(cells));
  }
}
