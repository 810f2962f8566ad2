import type { SqlFile } from '@mw/sql-warehouse';

/** A model is named by its layer and its file, whatever folders are between them. */
export function withModelName<File extends SqlFile>(model: File): File {
  const [, layer = '', ...below] = (model.file ?? '').split('/');
  const stem = below.at(-1)?.replace(/\.\w+$/, '');
  return stem === undefined ? model : { ...model, name: `${layer}.${stem}` };
}
