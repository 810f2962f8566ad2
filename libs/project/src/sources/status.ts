/** The files that each source has loaded, and whether its next rows are overdue. */
import { sourceStatus, type SourceStatus } from '@mw/etl';
import { openToRead } from '@mw/partitioned-store/internal';
import { sourceOptions, type Workspace } from '../workspace.js';
import { withConfigLine } from './config-line.js';

export async function statusOfSources(
  workspace: Workspace,
  signal?: AbortSignal,
  branch?: string,
): Promise<Map<string, SourceStatus>> {
  const warehouse = await openToRead(workspace.warehouse, branch);
  const statuses = new Map<string, SourceStatus>();
  for (const [name, source] of Object.entries(workspace.config.sources)) {
    const { files, overdue } = await sourceStatus({
      ...sourceOptions(workspace, name, source),
      warehouse,
      signal,
    });
    statuses.set(name, { files, overdue: overdue && withConfigLine(workspace, name, overdue) });
  }
  return statuses;
}
