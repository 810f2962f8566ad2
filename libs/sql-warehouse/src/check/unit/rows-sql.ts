/** A test's rows as a `SELECT` with a table's types. A value that would be rounded or cut is refused. */
import { MwError, type Column, type DataType } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { emptySql, identifier, literal, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import { columnNamed } from '../check.js';
import type { TestRow } from './test-file.js';

export type PlaceOf = (row: number) => { file: string; line: number };

/** What a value must look like for a cast to keep all of it. */
function exactForm(type: string): RegExp {
  if (type === 'date') return /^\d+-\d+-\d+$/;
  const scale =
    /^decimal\(\d+, ?(\d+)\)$/.exec(type)?.[1] ??
    (/^(long|integer|short|byte)$/.test(type) ? 0 : undefined);
  return scale === undefined ? /^/ : new RegExp(`^[+-]?\\d*(\\.\\d{0,${scale}}0*)?$`);
}

export async function rowsSql(
  session: Session,
  columns: readonly Column[],
  rows: readonly TestRow[],
  placeOf: PlaceOf,
): Promise<string> {
  if (rows.length === 0) return emptySql(columns);
  const casts: { sql: string; refuse: () => MwError }[] = [];

  const fieldsSql = (fields: readonly Column[], given: object, row: number) => {
    const values = new Map(
      Object.entries(given).map(([key, value]) => [
        columnNamed({ columns: fields }, key, placeOf(row)),
        value as unknown,
      ]),
    );
    return fields.map(({ name, type }) => valueSql(values.get(name), type, name, row));
  };
  const valueSql = (value: unknown, type: DataType, column: string, row: number): string => {
    const cast = (sql: string) => `cast(${sql} as ${sqlType(type)})`;
    if (value === null || value === undefined) return cast('null');
    const text =
      value instanceof Date
        ? value.toISOString()
        : typeof value === 'object'
          ? undefined
          : (value as string | number).toString();
    const refuse = () =>
      new MwError(
        'BAD_TEST',
        `${column} is of type ${typeName(type)}, which cannot hold ${text === undefined ? 'this list or object' : JSON.stringify(text)}`,
        placeOf(row),
      );
    if (typeof type === 'string') {
      if (text === undefined || !exactForm(type).test(text)) throw refuse();
      if (type !== 'string') casts.push({ sql: `try_${cast(literal(text))} is null`, refuse });
      return cast(literal(text));
    }
    if (text !== undefined || Array.isArray(value) !== (type.type === 'array')) throw refuse();
    if (type.type === 'struct')
      return cast(`row(${fieldsSql(type.fields, value, row).join(', ')})`);
    const list = (items: unknown[], of: DataType) =>
      `[${items.map((item) => valueSql(item, of, column, row)).join(', ')}]`;
    if (type.type === 'array') return cast(list(value as unknown[], type.elementType));
    return cast(
      `map(${list(Object.keys(value), type.keyType)}, ${list(Object.values(value), type.valueType)})`,
    );
  };

  const tuples = rows.map((row, n) => `(${fieldsSql(columns, row, n).join(', ')})`);
  const { failed } = await session.row<{ failed: boolean[] }>(
    `select [${casts.map(({ sql }) => sql).join(', ')}] as failed`,
  );
  const bad = casts[failed.indexOf(true)];
  if (bad) throw bad.refuse();
  return `from (values ${tuples.join(', ')}) as given (${columns.map(({ name }) => identifier(name)).join(', ')})`;
}
