import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { BuildOptions } from '@mw/sql-warehouse';
import { replaceFile } from '../replace-file.js';

/** Remembers in the warehouse that no saved query is broken. The file is safe to lose. */
export function soundSqlIn(warehouse: string): BuildOptions['soundSql'] {
  const path = join(warehouse, '_sound_sql');
  return {
    read: () => readFile(path, 'utf8').catch(() => undefined),
    write: (text) =>
      replaceFile(path, (temporary) => writeFile(temporary, text)).catch(() => undefined),
  };
}
