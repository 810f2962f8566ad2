/**
 * Eager shredding, as the paper defines it: every record adds at least one entry to every column.
 */
import { asGroup, asList, asScalar, missing, type Walk } from './validate.js';
import type { Writer } from './writer.js';

/** Writes one occurrence of a field. `r` is the level for its first entry in each column. */
export function writeEagerly(writer: Writer, value: unknown, r: number, walk: Walk): void {
  const { field, children, byName } = writer;
  walk.visits++;
  if (children.length === 0) {
    writer.values.push(asScalar(field, value));
    return writeEntry(writer, r, field.maxD);
  }
  const group = asGroup(field, value);
  for (const name in group) {
    if (!byName.has(name) && group[name] != null) walk.unknown(field, name);
  }
  for (const child of children) {
    const { name, kind, maxR } = child.field;
    const given = Object.hasOwn(group, name) ? group[name] : undefined;
    if (given == null && kind === 'required') throw missing(child.field);
    if (given == null || (kind === 'repeated' && asList(child.field, given).length === 0)) {
      writeAbsent(child, r, field.maxD, walk);
    } else if (kind === 'repeated') {
      const list = given as unknown[];
      for (let n = 0; n < list.length; n++) writeEagerly(child, list[n], n === 0 ? r : maxR, walk);
    } else {
      writeEagerly(child, given, r, walk);
    }
  }
}

/** An absent field puts one NULL into every column beneath it, with its parent's d. */
function writeAbsent(writer: Writer, r: number, d: number, walk: Walk): void {
  walk.visits++;
  if (writer.children.length === 0) writeEntry(writer, r, d);
  else for (const child of writer.children) writeAbsent(child, r, d, walk);
}

function writeEntry(writer: Writer, r: number, d: number): void {
  writer.write(r, d);
  if (r === 0) writer.records++;
}
