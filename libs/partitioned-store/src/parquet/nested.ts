/** Puts lists, maps and structs together from their leaves' levels. */
import type { SchemaTree } from 'hyparquet';
import { typeName, type Column, type DataType } from '../types/schema.js';
import { setField } from '../types/values.js';
import type { Leaf } from './leaf.js';

/** Where leaves come from, and the form that maps take. */
export interface LeafSource {
  /** Reads the chunk of a leaf, as `type` if one is given. */
  readonly read: (node: SchemaTree, type: DataType | undefined) => Leaf;
  readonly mapsAsObjects: boolean;
}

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
 * are lists of entries by default. Without one, a column is as the file has it, and a map is an object.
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

/** The child that holds a column or field. Delta's names ignore letter case. */
export function childFor(
  { children }: SchemaTree,
  column: Pick<Column, 'name' | 'physical'>,
): SchemaTree | undefined {
  const { name, id }: NonNullable<Column['physical']> = column.physical ?? { name: column.name };
  if (id !== undefined) {
    if (children.every(({ element }) => element.field_id === undefined))
      throw new Error('its columns have no field ids, and the table uses columnMapping by id');
    return children.find(({ element }) => element.field_id === id);
  }
  return (
    children.find(({ element }) => element.name === name) ??
    children.find(({ element }) => element.name.toLowerCase() === name.toLowerCase())
  );
}

/** The nodes that hold a list's elements, or a map's keys and values. A struct has neither. */
export function nestedParts(
  node: SchemaTree,
): { element: SchemaTree } | { key?: SchemaTree; value?: SchemaTree } | undefined {
  const { converted_type: old, logical_type: logical, name } = node.element;
  const [only, other] = node.children;
  if (other || only?.element.repetition_type !== 'REPEATED') return undefined;
  const [first, second] = only.children;
  const annotation = logical?.type ?? old;
  if (annotation === 'MAP' || annotation === 'MAP_KEY_VALUE') return { key: first, value: second };
  if (annotation !== 'LIST') return undefined;
  // In the older form of a list, the repeated field is itself the element.
  const bare = !first || second || ['array', `${name}_tuple`].includes(only.element.name);
  return { element: bare ? only : first };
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
  const [only] = node.children;
  if (!only) {
    const cursor = { ...from.read(node, type), at: 0 };
    return { cursors: [cursor], next: () => cursor.values[cursor.indices[cursor.at++] ?? 0] };
  }
  const parts = nestedParts(node);
  if (parts && 'element' in parts) {
    const element = type && expected(node, type, 'array').elementType;
    const read = parts.element === only ? present : field;
    return repeated(at, (inner) => read(parts.element, element, inner, from));
  }
  if (parts) {
    const map = type && expected(node, type, 'map');
    const members = [
      { name: 'key', node: parts.key, type: map?.keyType },
      { name: 'value', node: parts.value, type: map?.valueType },
    ];
    const { next, cursors } = repeated(at, (inner) => struct(only, members, inner, from));
    const pairs = () => (next() as { key: string; value: unknown }[]).map((e) => [e.key, e.value]);
    const asEntries = type !== undefined && !from.mapsAsObjects;
    return { cursors, next: asEntries ? next : () => Object.fromEntries(pairs()) as unknown };
  }
  const members = type
    ? expected(node, type, 'struct').fields.map((f) => ({ ...f, node: childFor(node, f) }))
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
  // If the file has none of the wanted fields, read another one, to find whether the struct is
  // NULL.
  const nullProbe = parts.some(Boolean)
    ? undefined
    : field(node.children[0] as SchemaTree, undefined, depth, from);
  const names = members.map(({ name }) => name);
  const readers = parts.map((part) => part?.next ?? (() => null));
  return {
    cursors: [...parts, nullProbe].flatMap((part) => part?.cursors ?? []),
    next: () => {
      nullProbe?.next();
      const value = {};
      for (let n = 0; n < names.length; n++) setField(value, names[n] ?? '', readers[n]?.());
      return value;
    },
  };
}

function repeated(depth: Depth, element: (inner: Depth) => Part): Part {
  const d = depth.d + 1;
  const r = depth.r + 1;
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

export function expected<K extends 'array' | 'map' | 'struct'>(
  node: SchemaTree,
  type: DataType,
  kind: K,
) {
  if (typeof type !== 'string' && type.type === kind) return type as Extract<DataType, { type: K }>;
  throw new Error(`${node.path.join('.')} is not stored as ${typeName(type)}`);
}
