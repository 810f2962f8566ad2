/**
 * The files that each project's jobs have imported or read in this process. `watch` builds again
 * when one changes.
 */

const byProject = new Map<string, Set<string>>();

/** Absolute paths. The set grows as jobs are loaded and run. */
export function jobFiles(root: string): Set<string> {
  const files = byProject.get(root) ?? new Set();
  byProject.set(root, files);
  return files;
}
