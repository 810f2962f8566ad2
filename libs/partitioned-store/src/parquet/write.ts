/** Writes columns of Delta types as a Parquet file, a row group at a time. */
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { writeFailure } from '../storage/durable.js';
import { appendLocal } from '../storage/local-files.js';
import { decimalParts, leavesOf, type Column, type DataType } from '../types/schema.js';
import type { PrimitiveType } from '../types/schema.js';

/** The writer has its own copy of hyparquet, and so of this type. */
type SchemaElement = ParquetWriter['schema'][number];

/** It holds no file open, so any number can be in use at once. */
export interface ParquetFile {
  /** Each column's values are scalars, lists, structs by name, and maps as lists of entries. */
  readonly addGroup: (columns: readonly unknown[][]) => void;
  readonly size: () => number;
  readonly finish: () => void;
}

/** @param to A local file, or a function that takes each next piece of the bytes. */
export function createParquet(
  to: string | ((bytes: Uint8Array) => void),
  columns: readonly Column[],
): ParquetFile {
  const bytes = new ByteWriter();
  const schema = [
    { name: 'schema', num_children: columns.length },
    ...columns.flatMap(({ name, type }) => elementsOf(name, type)),
  ];
  const writer = new ParquetWriter({ writer: bytes, schema, createdBy: 'mw (hyparquet-writer)' });
  // The writer's dictionary would take -0 for 0.
  const encodings = columns.map(({ type }) =>
    leavesOf(type).some((leaf) => leaf === 'float' || leaf === 'double')
      ? ('PLAIN' as const)
      : undefined,
  );
  const flush = () => {
    if (typeof to === 'string') append(to, bytes.getBytes());
    else to(bytes.getBytes());
    Object.assign(bytes, new ByteWriter(), { offset: bytes.offset });
  };
  return {
    addGroup: (values) => {
      const columnData = columns.map(({ name }, n) => ({
        name,
        data: values[n] ?? [],
        encoding: encodings[n],
      }));
      void writer.write({ columnData, rowGroupSize: values[0]?.length });
      flush();
    },
    size: () => bytes.offset,
    finish: () => {
      void writer.finish();
      flush();
    },
  };
}

function append(file: string, bytes: Uint8Array): void {
  try {
    appendLocal(file, bytes);
  } catch (cause) {
    throw writeFailure(file, cause);
  }
}

type Annotated = Omit<SchemaElement, 'name'>;

const timestampLeaf = (isAdjustedToUTC: boolean): Annotated => ({
  type: 'INT64',
  logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC },
});

const LEAVES: Partial<Record<PrimitiveType, Annotated>> = {
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  binary: { type: 'BYTE_ARRAY' },
  boolean: { type: 'BOOLEAN' },
  byte: { type: 'INT32', converted_type: 'INT_8' },
  short: { type: 'INT32', converted_type: 'INT_16' },
  integer: { type: 'INT32' },
  long: { type: 'INT64' },
  float: { type: 'FLOAT' },
  double: { type: 'DOUBLE' },
  date: { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } },
  timestamp: { ...timestampLeaf(true), converted_type: 'TIMESTAMP_MICROS' },
  timestamp_ntz: timestampLeaf(false),
};

function decimalLeaf(type: string): Annotated {
  const parts = decimalParts(type);
  const physical: Annotated =
    parts.precision <= 18
      ? { type: parts.precision <= 9 ? 'INT32' : 'INT64' }
      : { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 };
  const logical = { type: 'DECIMAL', ...parts } as const;
  return { ...physical, ...parts, converted_type: 'DECIMAL', logical_type: logical };
}

function elementsOf(name: string, type: DataType, required = false): SchemaElement[] {
  const field = { name, repetition_type: required ? 'REQUIRED' : 'OPTIONAL' } as const;
  if (typeof type === 'string') return [{ ...field, ...(LEAVES[type] ?? decimalLeaf(type)) }];
  const group = (kind: 'LIST' | 'MAP', inner: string, children: SchemaElement[][]) =>
    [
      { ...field, converted_type: kind, logical_type: { type: kind }, num_children: 1 },
      { name: inner, repetition_type: 'REPEATED', num_children: children.length },
      ...children.flat(),
    ] satisfies SchemaElement[];
  switch (type.type) {
    case 'array':
      return group('LIST', 'list', [elementsOf('element', type.elementType)]);
    case 'map':
      return group('MAP', 'key_value', [
        elementsOf('key', type.keyType, true),
        elementsOf('value', type.valueType),
      ]);
    case 'struct':
      return [
        { ...field, num_children: type.fields.length },
        ...type.fields.flatMap((each) => elementsOf(each.name, each.type)),
      ];
  }
}
