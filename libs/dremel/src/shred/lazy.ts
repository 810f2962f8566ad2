/**
 * Shredding that visits only the fields that a record has. A group's writer logs an entry for each
 * of its occurrences. An absent child is not touched: it copies the entries that it missed when it
 * next writes, and at a leaf those are the NULLs that eager shredding would have written.
 */
import { asGroup, asList, asScalar, missing, type Walk } from './validate.js';
import type { Writer } from './writer.js';

/** Logs one occurrence of a group, and writes its fields. */
export function writeLazily(writer: Writer, value: unknown, r: number, walk: Walk): void {
  const { field, byName, required } = writer;
  const group = asGroup(field, value);
  walk.visits++;
  writer.write(r, field.maxD);
  for (const name in group) {
    const given = group[name];
    if (given == null) continue;
    const child = byName.get(name);
    if (child === undefined) {
      walk.unknown(field, name);
    } else if (child.field.kind === 'repeated') {
      const list = asList(child.field, given);
      for (let n = 0; n < list.length; n++)
        writeChild(child, writer, list[n], n === 0 ? r : child.field.maxR, walk);
    } else {
      writeChild(child, writer, given, r, walk);
    }
  }
  for (const child of required) if (child.seen !== writer.version) throw missing(child.field);
}

function writeChild(child: Writer, parent: Writer, value: unknown, r: number, walk: Walk): void {
  // Stop before the parent's last entry: that is the current occurrence, in which the child is
  // present.
  if (child.seen < parent.version - 1) child.catchUp(parent, parent.version - 1);
  if (child.children.length > 0) {
    const group = asGroup(child.field, value);
    child.seen = parent.version;
    return writeLazily(child, group, r, walk);
  }
  child.values.push(asScalar(child.field, value));
  child.seen = parent.version;
  child.write(r, child.field.maxD);
  walk.visits++;
}

/** Adds the entries that each writer has missed. Parents must come before their children. */
export function catchUpAll(writers: readonly Writer[]): void {
  for (const parent of writers) {
    for (const child of parent.children) child.catchUp(parent, parent.version);
  }
}

/** Removes what a failed record has written, from a writer that it reached and those beneath. */
export function dropFailedRecord(writer: Writer): void {
  writer.dropLastRecord();
  for (const child of writer.children) {
    if (child.seen <= writer.version) continue;
    child.seen = writer.version;
    dropFailedRecord(child);
  }
}
