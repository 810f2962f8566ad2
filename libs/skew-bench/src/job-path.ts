import { fileURLToPath } from 'node:url';

/**
 * The path of a built job. Each job is a separate module, which exists only in `dist`.
 * This module must stay directly under `src`, so that the path is right from both folders.
 */
export const jobPath = (name: string): string =>
  fileURLToPath(new URL(`../dist/jobs/${name}.js`, import.meta.url));
