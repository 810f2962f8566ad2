/** Converts between Parquet's schemas and ours. The levels are the same in both. */
import type { SchemaTree } from 'hyparquet';
import type { ParquetWriter } from 'hyparquet-writer';
import type { LeafType } from '../leaf-type.js';
import type { Field, FieldDeclaration } from '../schema.js';

export type Element = ParquetWriter['schema'][number];

/**
 * A key in the file's metadata. It marks a file that we wrote, whose absent fields are left out
 * when read.
 */
export const SPARSE_KEY = 'mw.dremel.absent';

const KINDS = { REQUIRED: 'required', OPTIONAL: 'optional', REPEATED: 'repeated' } as const;

export const PHYSICAL = {
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  boolean: { type: 'BOOLEAN' },
  integer: { type: 'INT64' },
  double: { type: 'DOUBLE' },
} as const satisfies Record<Exclude<LeafType, 'mixed'>, Partial<Element>>;

/**
 * The Parquet schema elements of one field, the outermost first. A repeated field becomes a
 * required list of required elements. Every reader supports that form, and it adds no level.
 */
export function elementsOf(field: Field, leaf: Partial<Element>): Element[] {
  const { name, kind, children } = field;
  const own = children.length > 0 ? { num_children: children.length } : leaf;
  if (kind !== 'repeated')
    return [{ name, repetition_type: kind === 'required' ? 'REQUIRED' : 'OPTIONAL', ...own }];
  const list = { converted_type: 'LIST', logical_type: { type: 'LIST' } } as const;
  return [
    { name, repetition_type: 'REQUIRED', num_children: 1, ...list },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    { name: 'element', repetition_type: 'REQUIRED', ...own },
  ];
}

/** A map is read as a list of `{ key, value }`. */
export function declarationOf(node: SchemaTree, inList = false): FieldDeclaration {
  const { name, repetition_type: repetition = 'REQUIRED' } = node.element;
  const own = { name, kind: KINDS[repetition] };
  const annotation = node.element.logical_type?.type ?? node.element.converted_type;
  const [only] = node.children;
  const holdsRepeats = node.children.length === 1 && only?.element.repetition_type === 'REPEATED';
  if (!holdsRepeats || !['LIST', 'MAP', 'MAP_KEY_VALUE'].includes(annotation ?? ''))
    return { ...own, children: node.children.map((child) => declarationOf(child)) };

  // In the older forms of a list, the repeated field is itself the element.
  const [wrapped] = only.children;
  const isWrapper =
    annotation === 'LIST' &&
    only.children.length === 1 &&
    wrapped?.element.repetition_type !== 'REPEATED' &&
    !['array', `${name}_tuple`].includes(only.element.name);
  if (!isWrapper || !wrapped)
    return { ...own, role: 'list', children: [declarationOf(only, true)] };
  const element = declarationOf(wrapped, true);
  if (!inList && own.kind === 'required' && element.kind === 'required' && !element.role)
    return { ...element, name, kind: 'repeated' };
  const wrapper = { name: only.element.name, kind: 'repeated', role: 'wrapper' } as const;
  return { ...own, role: 'list', children: [{ ...wrapper, children: [element] }] };
}
