/** The `column=value` folders of a Parquet export. Readers take the values from their names. */
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { systemCode } from '@mw/partitioned-store/internal';

type Partition = readonly (readonly [column: string, value: string | null])[];

/** Gives a function that makes the folder of a partition under `root`, and returns its path. */
export function partitionFolders(root: string): (partition: Partition) => Promise<string> {
  const made = new Map<string, string>();
  return async (partition) => {
    await mkdir(root, { recursive: true });
    let folder = root;
    for (const [column, value] of partition) {
      const key = JSON.stringify([folder, value]);
      folder = made.get(key) ?? (await makeNewFolder(folder, column, value));
      made.set(key, folder);
    }
    return folder;
  };
}

/**
 * On Windows and macOS, `DE` and `de` name one folder, and on macOS so do two encodings of an accent.
 * When a name is taken, more of the value is percent-encoded, which readers decode again.
 */
async function makeNewFolder(parent: string, column: string, value: string | null) {
  for (let encoded = 0; ; encoded++) {
    const text = value === null ? '__HIVE_DEFAULT_PARTITION__' : escapeName(value, encoded);
    const folder = join(parent, `${escapeName(column)}=${text}`);
    try {
      await mkdir(folder);
      return folder;
    } catch (error) {
      if (systemCode(error) !== 'EEXIST' || encoded >= (value?.length ?? 0)) throw error;
    }
  }
}

/**
 * Characters that a path can't hold. Readers treat `null` and `__HIVE_DEFAULT_PARTITION__` as NULL,
 * so the first letter of those texts is escaped too.
 */
const UNSAFE = /[\p{Cc}"#%'*/:=?\\{}[\]^<>|]|[. ]$|^n(?=ull$)|^_(?=_HIVE_DEFAULT_PARTITION__$)/giu;

/** Percent-encodes what is unsafe in a name, and its first `encoded` characters. */
function escapeName(text: string, encoded = 0): string {
  const escape = (chars: string) =>
    Buffer.from(chars).toString('hex').toUpperCase().replace(/../g, '%$&');
  const start = Array.from(text).slice(0, encoded).join('');
  return escape(start) + text.slice(start.length).replace(UNSAFE, escape);
}
