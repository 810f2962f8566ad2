/** Puts lists, maps and structs together from their leaves' levels. */
import type { SchemaTree } from 'hyparquet';
import { typeName, type DataType } from '../schema.js';
import { setField } from '../values.js';
import type { Leaf } from './leaf.js';

/** Reads the chunk of a leaf, as `type` if one is given. */
export type LeafSource = (node: SchemaTree, type: DataType | undefined) => Leaf;

interface Cursor extends Leaf {
  at: number;
}

/** Gives the next value of a node, and moves the cursors of its leaves past it. */
interface Part {
  readonly next: () => unknown;
  readonly cursors: readonly Cursor[];
}

/** The levels of a node's parent. */
interface Depth {
  readonly d: number;
  readonly r: number;
}

/**
 * @param type What the column must come out as: its structs get exactly those fields, and its maps
 * are lists of entries. Without one, a column is as the file has it, and a map is an object.
 */
export function assemble(
  column: SchemaTree,
  type: DataType | undefined,
  rows: number,
  source: LeafSource,
): unknown[] {
  const { next } = field(column, type, { d: 0, r: 0 }, source);
  const values = new Array<unknown>(rows);
  for (let n = 0; n < rows; n++) values[n] = next();
  return values;
}

/** A field's child by name. Delta's names ignore letter case. */
export function childNamed({ children }: SchemaTree, name: string): SchemaTree | undefined {
  return (
    children.find(({ element }) => element.name === name) ??
    children.find(({ element }) => element.name.toLowerCase() === name.toLowerCase())
  );
}

function field(node: SchemaTree, type: DataType | undefined, depth: Depth, from: LeafSource): Part {
  const { repetition_type: repetition } = node.element;
  if (repetition === 'REPEATED') {
    const element = type && expected(node, type, 'array').elementType;
    return repeated(depth, (inner) => present(node, element, inner, from));
  }
  if (repetition !== 'OPTIONAL') return present(node, type, depth, from);
  const d = depth.d + 1;
  const part = present(node, type, { d, r: depth.r }, from);
  if (node.children.length === 0) return part;
  const { next, cursors } = part;
  const [first] = cursors as [Cursor];
  return { cursors, next: () => ((first.definition[first.at] ?? 0) < d ? skip(cursors) : next()) };
}

function present(node: SchemaTree, type: DataType | undefined, at: Depth, from: LeafSource): Part {
  const { converted_type: old, logical_type: logical, name } = node.element;
  const [only] = node.children;
  if (!only) {
    const cursor = { ...from(node, type), at: 0 };
    return { cursors: [cursor], next: () => cursor.values[cursor.indices[cursor.at++] ?? 0] };
  }
  const isRepeated = node.children.length === 1 && only.element.repetition_type === 'REPEATED';
  const annotation = isRepeated ? (logical?.type ?? old) : undefined;
  if (annotation === 'LIST') {
    const element = type && expected(node, type, 'array').elementType;
    // In the older form of a list, the repeated field is itself the element.
    const [wrapped] = only.children;
    const bare = only.children.length > 1 || ['array', `${name}_tuple`].includes(only.element.name);
    return repeated(at, (inner) =>
      wrapped && !bare ? field(wrapped, element, inner, from) : present(only, element, inner, from),
    );
  }
  if (annotation === 'MAP' || annotation === 'MAP_KEY_VALUE') {
    const map = type && expected(node, type, 'map');
    const [key, value] = only.children;
    const members = [
      { name: 'key', node: key, type: map?.keyType },
      { name: 'value', node: value, type: map?.valueType },
    ];
    const { next, cursors } = repeated(at, (inner) => struct(only, members, inner, from));
    const pairs = () => (next() as { key: string; value: unknown }[]).map((e) => [e.key, e.value]);
    return { cursors, next: type ? next : () => Object.fromEntries(pairs()) as unknown };
  }
  const members = type
    ? expected(node, type, 'struct').fields.map((f) => ({ ...f, node: childNamed(node, f.name) }))
    : node.children.map((child) => ({ name: child.element.name, node: child, type: undefined }));
  return struct(node, members, at, from);
}

function struct(
  node: SchemaTree,
  members: readonly { name: string; node?: SchemaTree; type?: DataType }[],
  depth: Depth,
  from: LeafSource,
): Part {
  const parts = members.map((each) => each.node && field(each.node, each.type, depth, from));
  // With none of the fields in the file, any other still tells whether the struct is NULL.
  const witness = parts.some(Boolean)
    ? undefined
    : field(node.children[0] as SchemaTree, undefined, depth, from);
  const names = members.map(({ name }) => name);
  const readers = parts.map((part) => part?.next ?? (() => null));
  return {
    cursors: [...parts, witness].flatMap((part) => part?.cursors ?? []),
    next: () => {
      witness?.next();
      const value = {};
      for (let n = 0; n < names.length; n++) setField(value, names[n] ?? '', readers[n]?.());
      return value;
    },
  };
}

function repeated(depth: Depth, element: (inner: Depth) => Part): Part {
  const [d, r] = [depth.d + 1, depth.r + 1];
  const { next, cursors } = element({ d, r });
  const [first] = cursors as [Cursor];
  const { definition, repetition } = first;
  return {
    cursors,
    next: () => {
      if ((definition[first.at] ?? 0) < d) return skip(cursors) ?? [];
      const list = [next()];
      while (first.at < repetition.length && repetition[first.at] === r) list.push(next());
      return list;
    },
  };
}

function skip(cursors: readonly Cursor[]): unknown {
  for (const cursor of cursors) cursor.at++;
  return null;
}

function expected<K extends 'array' | 'map' | 'struct'>(node: SchemaTree, type: DataType, kind: K) {
  if (typeof type !== 'string' && type.type === kind) return type as Extract<DataType, { type: K }>;
  throw new Error(`${node.path.join('.')} is not stored as ${typeName(type)}`);
}
