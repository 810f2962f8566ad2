/** Fields that a struct column has because its files do, though no declaration names them. */
import type { DataType, FileSet, Shape } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { identifier, literal } from '@mw/partitioned-store/duckdb/internal';
import {
  listOf,
  partsOf,
  structOf,
  type SourceType,
  type StructField,
} from '../../source/column-type.js';
import type { Source } from '../../source/declaration.js';

/** A column's name, then those of the fields down to an undeclared one. Lists add no step. */
export type FieldPath = readonly string[];

/** The source with these fields added after the declared ones, in the order of their names. */
export function addFields(source: Source, paths: readonly FieldPath[]): Source {
  const columns = source.columns.map((column) => ({
    ...column,
    type: widen(column.type, under(column.name, paths)),
  }));
  return { ...source, columns };
}

const under = (name: string, paths: readonly FieldPath[]) =>
  paths.filter(([first]) => first === name).map((path) => path.slice(1));

function widen(type: SourceType, paths: readonly FieldPath[]): SourceType {
  const parts = partsOf(type);
  if (paths.length === 0 || 'scalar' in parts) return type;
  if ('item' in parts) return listOf(widen(parts.item, paths));
  const added = [...new Set(paths.filter((path) => path.length === 1).flat())].sort();
  return structOf([
    ...parts.fields.map(([name, each]): StructField => [name, widen(each, under(name, paths))]),
    ...added.map((name): StructField => [name, 'undeclared']),
  ]);
}

/** The fields that a table's struct columns have beyond their declarations. */
export function storedFields(source: Source, table: Shape | undefined): FieldPath[] {
  return source.columns.flatMap(({ name, type, sql }) => {
    const stored = table?.columns.find((column) => column.name === name);
    return stored && sql === undefined ? fieldsBeyond(type, stored.type, [name]) : [];
  });
}

function fieldsBeyond(declared: SourceType, stored: DataType, path: FieldPath): FieldPath[] {
  const parts = partsOf(declared);
  if (typeof stored === 'string') return [];
  if ('item' in parts && stored.type === 'array')
    return fieldsBeyond(parts.item, stored.elementType, path);
  if (!('fields' in parts) || stored.type !== 'struct') return [];
  return stored.fields.flatMap(({ name, type }) => {
    const field = parts.fields.find(([each]) => each.toLowerCase() === name.toLowerCase());
    if (field) return fieldsBeyond(field[1], type, [...path, field[0]]);
    return type === 'string' && name === name.toLowerCase() ? [[...path, name]] : [];
  });
}

/** Those of some fields that are NULL in every row of these data files. */
export async function emptyFields(
  session: Session,
  source: Source,
  rows: FileSet,
  paths: readonly FieldPath[],
): Promise<FieldPath[]> {
  if (paths.length === 0 || rows.files.length === 0) return [...paths];
  const tests = paths.map(([name = '', ...steps]) => {
    const type = source.columns.find((column) => column.name === name)?.type ?? 'text';
    return `coalesce(bool_or(${hasValue(identifier(name), type, steps)}), false)`;
  });
  const { filled } = await session.row<{ filled: boolean[] }>(
    `select [${tests.join(', ')}] as filled from (${scanSql(rows)})`,
  );
  return paths.filter((_, index) => !filled[index]);
}

function hasValue(value: string, type: SourceType, steps: FieldPath): string {
  const parts = partsOf(type);
  const [step = '', ...rest] = steps;
  if ('scalar' in parts) return `${value} is not null`;
  if ('item' in parts)
    return `list_contains(list_transform(${value}, lambda item: ${hasValue('item', parts.item, steps)}), true)`;
  const field = parts.fields.find(([name]) => name === step)?.[1] ?? 'undeclared';
  return hasValue(`struct_extract(${value}, ${literal(step)})`, field, rest);
}
