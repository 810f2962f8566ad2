/** What a project knows of its sources' files. */
import { sourceStatus, type SourceStatus } from '@mw/etl';
import { sourceOptions, type Workspace } from '../workspace.js';
import { inConfig } from './loaders.js';

export async function statusOfSources(
  workspace: Workspace,
  signal?: AbortSignal,
): Promise<Map<string, SourceStatus>> {
  const statuses = new Map<string, SourceStatus>();
  for (const [name, source] of Object.entries(workspace.config.sources)) {
    const { files, overdue } = await sourceStatus({
      ...sourceOptions(workspace, name, source),
      signal,
    });
    statuses.set(name, { files, overdue: overdue && inConfig(workspace, name, overdue) });
  }
  return statuses;
}
