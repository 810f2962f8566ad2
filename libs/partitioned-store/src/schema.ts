import { MwError } from './errors.js';

/** A Delta type without parts. */
export type PrimitiveType =
  | 'string'
  | 'long'
  | 'integer'
  | 'short'
  | 'byte'
  | 'float'
  | 'double'
  | 'boolean'
  | 'binary'
  | 'date'
  | 'timestamp'
  | `decimal(${number},${number})`;

/** A Delta type. Every value may be NULL. */
export type DataType =
  | PrimitiveType
  | { readonly type: 'array'; readonly elementType: DataType }
  | { readonly type: 'map'; readonly keyType: DataType; readonly valueType: DataType }
  | { readonly type: 'struct'; readonly fields: readonly Column[] };

/** A column of a table, or a field of a struct. */
export interface Column {
  readonly name: string;
  readonly type: DataType;
}

/** A table's columns, and which of them split it into partitions. */
export interface Shape {
  readonly columns: readonly Column[];
  readonly partitionBy: readonly string[];
}

const PARTITION_TYPES: readonly DataType[] = [
  'string',
  'long',
  'integer',
  'short',
  'byte',
  'boolean',
  'date',
];

/** Refuses a shape that other Delta readers would refuse, or that we could not write. */
export function checkShape({ columns, partitionBy }: Shape): void {
  const seen = new Set<string>();
  for (const { name } of columns) {
    if (seen.has(name.toLowerCase())) {
      throw new MwError('BAD_SCHEMA', `two columns are named ${name}`, {
        hint: 'Give each column its own name. Letter case does not tell names apart.',
      });
    }
    seen.add(name.toLowerCase());
  }
  for (const name of partitionBy) {
    const type = columns.find((column) => column.name === name)?.type;
    if (type === undefined) {
      throw new MwError('BAD_SCHEMA', `the partition column ${name} is not among the columns`);
    }
    if (!PARTITION_TYPES.includes(type)) {
      throw new MwError('BAD_SCHEMA', `the partition column ${name} is a ${typeName(type)}`, {
        hint: 'Partition by a date, text, integer or boolean. For days, cast it with ::date.',
      });
    }
  }
}

/** Whether two shapes have the same columns, in the same order, and the same partitioning. */
export function sameShape(a: Shape, b: Shape): boolean {
  return shapeText(a) === shapeText(b);
}

/** A text that is equal exactly for equal shapes. */
export function shapeText({ columns, partitionBy }: Shape): string {
  return JSON.stringify([columns.map(({ name, type }) => [name, typeName(type)]), partitionBy]);
}

/** A type as people read it, such as `array<long>`. */
export function typeName(type: DataType): string {
  if (typeof type === 'string') return type;
  switch (type.type) {
    case 'array':
      return `array<${typeName(type.elementType)}>`;
    case 'map':
      return `map<${typeName(type.keyType)}, ${typeName(type.valueType)}>`;
    case 'struct':
      return `struct<${type.fields.map((f) => `${f.name}: ${typeName(f.type)}`).join(', ')}>`;
  }
}

/** The `schemaString` of a `metaData` action. */
export function encodeSchema(columns: readonly Column[]): string {
  return JSON.stringify(encodeType({ type: 'struct', fields: columns }));
}

/** The columns in a `schemaString`. */
export function decodeSchema(text: string): readonly Column[] {
  const { fields } = JSON.parse(text) as { fields: readonly Column[] };
  return fields.map(({ name, type }) => ({ name, type }));
}

function encodeType(type: DataType): unknown {
  if (typeof type === 'string') return type;
  switch (type.type) {
    case 'array':
      return { type: 'array', elementType: encodeType(type.elementType), containsNull: true };
    case 'map':
      return {
        type: 'map',
        keyType: encodeType(type.keyType),
        valueType: encodeType(type.valueType),
        valueContainsNull: true,
      };
    case 'struct':
      return {
        type: 'struct',
        fields: type.fields.map((field) => ({
          name: field.name,
          type: encodeType(field.type),
          nullable: true,
          metadata: {},
        })),
      };
  }
}
