/** Hive-style folders, such as `dt=2026-03-01/`. */
import { unescape } from 'node:querystring';

/** A folder's key and value. Writers escape both as URLs do. */
export const KEY_VALUE = /^([\p{L}_][\p{L}\p{N}_ .%-]*)=(.*)$/su;

const NO_VALUE = ['', '__HIVE_DEFAULT_PARTITION__'];

/** The folders of a file's path that are written `key=value`, from the outermost. */
export function keyValueFolders(path: string): [key: string, value: string | null][] {
  const folders = path.includes('=') ? path.split('/').slice(0, -1) : [];
  return folders.flatMap((folder): [string, string | null][] => {
    const [, key, value = ''] = KEY_VALUE.exec(folder) ?? [];
    if (key === undefined) return [];
    return [[unescape(key), NO_VALUE.includes(value) ? null : unescape(value)]];
  });
}
