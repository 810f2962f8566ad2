import { didYouMean, MwError } from '../errors.js';

const PLAIN_TYPES = [
  'string',
  'long',
  'integer',
  'short',
  'byte',
  'float',
  'double',
  'boolean',
  'binary',
  'date',
  'timestamp',
  'timestamp_ntz',
] as const;

/** A Delta type without parts. Other writers may make a `void` column, which is always NULL. */
export type PrimitiveType = (typeof PLAIN_TYPES)[number] | 'void' | `decimal(${number},${number})`;

/** A Delta type. A value may be NULL, unless it is a map's key or its flag is false. */
export type DataType =
  | PrimitiveType
  | { readonly type: 'array'; readonly elementType: DataType; readonly containsNull?: boolean }
  | {
      readonly type: 'map';
      readonly keyType: DataType;
      readonly valueType: DataType;
      readonly valueContainsNull?: boolean;
    }
  | { readonly type: 'struct'; readonly fields: readonly Column[] };

/** A column of a table, or a field of a struct. */
export interface Column {
  readonly name: string;
  readonly type: DataType;
  /** The default is true. */
  readonly nullable?: boolean;
  /** What other writers have noted of it, such as a comment. */
  readonly metadata?: Readonly<Record<string, unknown>>;
  /** In a table with column mapping: its name in data files or, if there is one, its field id. */
  readonly physical?: { readonly name: string; readonly id?: number };
}

/** A table's columns, and which of them split it into partitions. */
export interface Shape {
  readonly columns: readonly Column[];
  readonly partitionBy: readonly string[];
}

/** Refuses a shape that other Delta readers would refuse, or that we could not write. */
export function checkShape({ columns, partitionBy }: Shape): void {
  checkType({ type: 'struct', fields: columns });
  for (const [index, name] of partitionBy.entries()) {
    const type = columns.find((column) => column.name === name)?.type;
    if (type === undefined) {
      throw new MwError('BAD_SCHEMA', `the partition column ${name} is not among the columns`);
    }
    if (partitionBy.indexOf(name) < index)
      throw new MwError('BAD_SCHEMA', `the partition column ${name} is given twice`);
    // Writers disagree on how bytes are spelt in the log.
    if (typeof type !== 'string' || type === 'binary')
      throw new MwError('BAD_SCHEMA', `the partition column ${name} is a ${typeName(type)}`);
  }
}

function checkType(type: DataType): void {
  if (type === 'void')
    throw new MwError('UNSUPPORTED_TYPE', 'cannot write a Delta table that has a void column');
  if (typeof type === 'string') {
    if (!(PLAIN_TYPES as readonly string[]).includes(type)) decimalParts(type);
    return;
  }
  partsOf(type).forEach(checkType);
  if (type.type !== 'struct') return;
  if (type.fields.length === 0) throw new MwError('BAD_SCHEMA', 'a table or struct has no column');
  const seen = new Set<string>();
  for (const { name, physical } of type.fields) {
    if (physical)
      throw new MwError('UNSUPPORTED_FEATURE', `cannot write ${name}, which uses columnMapping`);
    if (seen.has(name.toLowerCase())) {
      throw new MwError('BAD_SCHEMA', `two columns are named ${name}`, {
        hint: 'Give each column its own name. Letter case does not tell names apart.',
      });
    }
    seen.add(name.toLowerCase());
  }
}

/** Any type that is not one of the plain ones must be a decimal. */
export function decimalParts(type: string): { precision: number; scale: number } {
  const [, precision = NaN, scale = NaN] =
    /^decimal\((\d+), ?(\d+)\)$/.exec(type)?.map(Number) ?? [];
  if (precision >= 1 && precision <= 38 && scale <= precision) return { precision, scale };
  throw new MwError('UNSUPPORTED_TYPE', `${type} is not a Delta type that can be read or written`, {
    hint: didYouMean(type, PLAIN_TYPES) ?? `Those are ${PLAIN_TYPES.join(', ')} and decimal(p,s).`,
  });
}

function partsOf(type: Exclude<DataType, string>): readonly DataType[] {
  if (type.type === 'array') return [type.elementType];
  return type.type === 'map' ? [type.keyType, type.valueType] : type.fields.map((f) => f.type);
}

/** The primitive types within a type. */
export function leavesOf(type: DataType): PrimitiveType[] {
  return typeof type === 'string' ? [type] : partsOf(type).flatMap(leavesOf);
}

/** The column of this name, or an error that suggests one. */
export function columnNamed({ columns }: Pick<Shape, 'columns'>, name: string): Column {
  const column = columns.find((each) => each.name === name);
  if (column) return column;
  const names = columns.map((each) => each.name);
  throw new MwError('UNKNOWN_COLUMN', `the table has no column ${name}`, {
    hint: didYouMean(name, names),
  });
}

/** Whether two shapes have the same columns, in the same order, and the same partitioning. */
export function sameShape(a: Shape, b: Shape): boolean {
  return shapeText(a) === shapeText(b);
}

/** A text that is equal exactly for equal shapes. */
export function shapeText({ columns, partitionBy }: Shape): string {
  const described = columns.map((each) => [each.name, columnType(each), ...mappingOf(each)]);
  return JSON.stringify([described, partitionBy]);
}

/** A mapped column that was dropped and added again has its old name and type, but other values. */
function mappingOf({ physical, type }: Pick<Column, 'physical' | 'type'>): unknown[] {
  const own = physical ? [physical] : [];
  if (typeof type === 'string') return own;
  const parts = type.type === 'struct' ? type.fields : partsOf(type).map((t) => ({ type: t }));
  return [...own, ...parts.flatMap(mappingOf)];
}

/** Like {@link typeName}, with the column's own `not null`. */
export function columnType({ type, nullable }: Omit<Column, 'name'>): string {
  return typeName(type) + (nullable === false ? ' not null' : '');
}

/** A type as people read it, such as `array<long>`. */
export function typeName(type: DataType): string {
  if (typeof type === 'string') return type;
  switch (type.type) {
    case 'array':
      return `array<${columnType({ type: type.elementType, nullable: type.containsNull })}>`;
    case 'map': {
      const value = columnType({ type: type.valueType, nullable: type.valueContainsNull });
      return `map<${typeName(type.keyType)}, ${value}>`;
    }
    case 'struct':
      return `struct<${type.fields.map((f) => `${f.name}: ${columnType(f)}`).join(', ')}>`;
  }
}

/** The `schemaString` of a `metaData` action. */
export function encodeSchema(columns: readonly Column[]): string {
  return JSON.stringify(encodeType({ type: 'struct', fields: columns }));
}

/** The columns in a `schemaString`, without the flags that only say the default. */
export function decodeSchema(text: string): readonly Column[] {
  const isDefault = (key: string, value: unknown) =>
    key === 'metadata'
      ? JSON.stringify(value) === '{}'
      : value === true && ['nullable', 'containsNull', 'valueContainsNull'].includes(key);
  const schema: unknown = JSON.parse(text, (key, value: unknown) =>
    isDefault(key, value) ? undefined : value,
  );
  return (schema as { fields: readonly Column[] }).fields;
}

function encodeType(type: DataType): unknown {
  if (typeof type === 'string') return type;
  switch (type.type) {
    case 'array': {
      const { elementType, containsNull = true } = type;
      return { type: 'array', elementType: encodeType(elementType), containsNull };
    }
    case 'map': {
      const { keyType, valueType, valueContainsNull = true } = type;
      const parts = { keyType: encodeType(keyType), valueType: encodeType(valueType) };
      return { type: 'map', ...parts, valueContainsNull };
    }
    case 'struct':
      return {
        type: 'struct',
        fields: type.fields.map(({ name, type: inner, nullable = true, metadata = {} }) => ({
          name,
          type: encodeType(inner),
          nullable,
          metadata,
        })),
      };
  }
}
