/** Converts between a table's data files and the `add` and `remove` actions that name them. */
import { fileURLToPath } from 'node:url';
import { MwError } from '../errors.js';
import { setField } from '../types/values.js';
import type { Action, Add } from './actions.js';
import type { DataFile } from './file-set.js';

const PLAIN_PATH = /^[\w=./-]*$/;

/** Where a logged file is: relative to the table's folder, or else absolute. */
export function pathOf({ path }: { readonly path: string }): string {
  if (PLAIN_PATH.test(path)) return path;
  if (path.startsWith('file:')) return fileURLToPath(path);
  if (/^[a-z][a-z0-9+.-]*:\//i.test(path))
    throw new MwError('UNSUPPORTED_FEATURE', 'this data file is not on a local disk', {
      file: path,
    });
  // Some writers leave a lone % as it is.
  return path.replace(/(%[0-9a-f]{2})+/gi, (codes) =>
    Buffer.from(codes.replaceAll('%', ''), 'hex').toString(),
  );
}

export function fileOf(add: Add): DataFile {
  const partition = {};
  // In the log, an empty partition value is NULL.
  for (const name in add.partitionValues)
    setField(partition, name, add.partitionValues[name] || null);
  const { path: uri, size, stats, modificationTime: modified, tags } = add;
  return {
    path: pathOf(add),
    partition,
    size,
    stats: stats || undefined,
    uri,
    modified,
    tags: tags ?? undefined,
    ...(add.deletionVector && { deletionVector: add.deletionVector }),
  };
}

/** Tells a file's deletion vectors apart. It is empty for a file that has none. */
export function deletionVectorId({ deletionVector }: Pick<Add, 'deletionVector'>): string {
  if (!deletionVector) return '';
  const { storageType, pathOrInlineDv, offset } = deletionVector;
  return `${storageType}${pathOrInlineDv}${typeof offset === 'number' ? `@${offset}` : ''}`;
}

const uriOf = ({ uri, path }: DataFile) =>
  uri ?? encodeURIComponent(path).replaceAll('%3D', '=').replaceAll('%2F', '/');

export function addAction(file: DataFile, dataChange: boolean): Action {
  if (file.deletionVector) {
    const problem = 'cannot write a data file that uses deletionVectors';
    throw new MwError('UNSUPPORTED_FEATURE', problem, { file: file.path });
  }
  const { partition: partitionValues, size, modified: modificationTime = 0, stats, tags } = file;
  return {
    add: { path: uriOf(file), partitionValues, size, dataChange, modificationTime, stats, tags },
  };
}

export function removeAction(
  file: DataFile,
  deletionTimestamp: number,
  dataChange: boolean,
): Action {
  const facts = { extendedFileMetadata: true, partitionValues: file.partition, size: file.size };
  return { remove: { path: uriOf(file), deletionTimestamp, dataChange, ...facts } };
}
