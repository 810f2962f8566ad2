/** Hive-style folders: `dt=2026-03-01/` gives the column `dt` to every row below it. */
import { keyValueFolders } from '@mw/partitioned-store/files/internal';
import { distinctNames, headerKey } from '../rows/header-names.js';
import type { FileRef } from './read.js';

/** The folders of a path that are written `key=value`, by header key. Of two, the inner one counts. */
export function folderValues(path: string): Map<string, { key: string; value: string | null }> {
  return new Map(keyValueFolders(path).map(([key, value]) => [headerKey(key), { key, value }]));
}

/** A column that folders give, with the type that holds all of its values. */
export interface FolderColumn {
  readonly name: string;
  /** The key, as the first folder spells it. */
  readonly header: string;
  readonly type: 'date' | 'integer' | 'boolean' | 'text';
  readonly samples: readonly string[];
}

/** The columns that these files' folders give. A Delta table's log has its own. */
export function folderColumns(
  files: readonly (Pick<FileRef, 'path'> & { readonly delta?: unknown })[],
): FolderColumn[] {
  const found = new Map<string, { header: string; values: Set<string> }>();
  for (const { path } of files.filter((file) => !file.delta)) {
    for (const [id, { key, value }] of folderValues(path)) {
      const column = found.get(id) ?? { header: key, values: new Set() };
      found.set(id, column);
      if (value !== null) column.values.add(value);
    }
  }
  return Array.from(found.values(), ({ header, values }) => {
    const [name = header] = distinctNames([header]);
    return { name, header, type: typeOf(name, [...values]), samples: [...values].slice(0, 3) };
  });
}

/** `month=03` is a number, though `zip=02134` is a code. */
export const isPadded = (name: string): boolean => /^(month|week|day|hour|minute)$/.test(name);

function typeOf(name: string, values: readonly string[]): FolderColumn['type'] {
  const all = (pattern: RegExp) => values.length > 0 && values.every((text) => pattern.test(text));
  if (all(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/)) return 'date';
  if (all(/^(true|false)$/i)) return 'boolean';
  const padded = isPadded(name) && all(/^\d\d?$/);
  return padded || all(/^(0|-?[1-9]\d{0,17})$/) ? 'integer' : 'text';
}
