/** Removes the rows of source files that no longer exist. */
import { forgetFiles } from '@mw/etl';
import { MwError } from '@mw/partitioned-store';
import { didYouMean, Warehouse } from '@mw/partitioned-store/internal';
import { sourceOptions, type Workspace } from '../workspace.js';
import { statusOfSources } from './status.js';

/** The rows that were removed from one source. */
export interface Forgotten {
  readonly table: string;
  readonly files: readonly string[];
  readonly rows: number;
}

/** Checks every path before it removes any row, so that one wrong path changes nothing. */
export async function forget(
  workspace: Workspace,
  paths: readonly string[],
  signal?: AbortSignal,
): Promise<Forgotten[]> {
  const statuses = await statusOfSources(workspace, signal);
  const loaded = [...statuses.values()].flatMap(({ files }) => files.map(({ path }) => path));
  const unknown = paths.find((path) => !loaded.includes(path));
  if (unknown !== undefined) {
    throw new MwError('UNKNOWN_FILE', 'no source has loaded this file', {
      file: unknown,
      hint: didYouMean(unknown, loaded),
    });
  }
  const targets = Object.entries(workspace.config.sources).flatMap(([table, source]) => {
    const files = paths.filter((path) =>
      statuses.get(table)?.files.some((file) => file.path === path),
    );
    return files.length > 0
      ? [{ table, files, options: { ...sourceOptions(workspace, table, source), signal } }]
      : [];
  });
  for (const { options, files } of targets) await forgetFiles({ ...options, dryRun: true }, files);
  const forgotten = [];
  const warehouse = await Warehouse.openToWrite(workspace.warehouse);
  for (const { table, files, options } of targets)
    forgotten.push({ table, files, rows: await forgetFiles({ ...options, warehouse }, files) });
  return forgotten;
}
