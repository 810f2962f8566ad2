import { randomUUID } from 'node:crypto';
import { realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { makeFolder, movePath, removeTemporary } from '@mw/partitioned-store/internal';

/** Lets `write` fill a draft, which takes the place of `path` only if all went well. */
export async function replaceFile(
  path: string,
  write: (draft: string) => Promise<void>,
): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  // A pipe or a device is written to, never replaced.
  if (existing && !existing.isFile()) return write(path);
  const target = existing ? await realpath(path) : path;
  await makeFolder(dirname(target));
  const draft = join(dirname(target), `.${randomUUID()}.tmp`);
  try {
    await write(draft);
    await movePath(draft, target);
  } finally {
    await removeTemporary(draft);
  }
}
