/** Column mapping: files, partition values and statistics know a column by a name that never changes. */
import { MwError } from '../errors.js';
import type { Column, DataType } from '../types/schema.js';
import type { DataFile } from './file-set.js';

const NAME_KEY = 'delta.columnMapping.physicalName';
const ID_KEY = 'delta.columnMapping.id';

/** Gives each column, and each field within it, the `physical` that its metadata states. */
export function withMapping(dir: string, columns: readonly Column[], mode: string): Column[] {
  if (mode !== 'name' && mode !== 'id') {
    const problem = `cannot read a Delta table that uses columnMapping in the mode ${mode}`;
    throw new MwError('UNSUPPORTED_FEATURE', problem, { file: dir });
  }
  return mapFields(columns, (column) => {
    const { [NAME_KEY]: name, [ID_KEY]: id } = column.metadata ?? {};
    if (typeof name === 'string' && mode === 'name') return { ...column, physical: { name } };
    if (typeof name === 'string' && typeof id === 'number')
      return { ...column, physical: { name, id } };
    const problem = `the table maps its columns, but ${column.name} has no physical name or id`;
    throw new MwError('BAD_LOG', problem, { file: dir });
  });
}

/** The columns of a mapped table, as those of a table whose files use the columns' own names. */
export function withoutMapping(columns: readonly Column[]): readonly Column[] {
  if (!isMapped(columns)) return columns;
  return mapFields(columns, ({ name, type, nullable, metadata = {} }) => {
    const kept = Object.entries(metadata).filter(([key]) => key !== NAME_KEY && key !== ID_KEY);
    return { name, type, nullable, metadata: Object.fromEntries(kept) };
  });
}

export const isMapped = (columns: readonly Column[]): boolean =>
  columns.some(({ physical }) => physical);

/** The name under which the log has a column's partition values and statistics. */
export const physicalName = ({ name, physical }: Column): string => physical?.name ?? name;

/** A file from the log, with its partition values under the columns' own names. */
export function withLogicalPartition(file: DataFile, keys: readonly Column[]): DataFile {
  const logged = new Map(Object.entries(file.partition));
  const values = keys.map((key) => [key.name, logged.get(physicalName(key)) ?? null] as const);
  return { ...file, partition: Object.fromEntries(values) };
}

/** Changes every column, and every field at any depth. */
function mapFields(columns: readonly Column[], change: (column: Column) => Column): Column[] {
  const within = (type: DataType): DataType => {
    if (typeof type === 'string') return type;
    if (type.type === 'struct') return { ...type, fields: mapFields(type.fields, change) };
    if (type.type === 'array') return { ...type, elementType: within(type.elementType) };
    return { ...type, keyType: within(type.keyType), valueType: within(type.valueType) };
  };
  return columns.map((column) => change({ ...column, type: within(column.type) }));
}
