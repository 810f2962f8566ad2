/**
 * The URL of a file in `dist`. Workers run built code, also when the caller runs from source.
 * This module must stay directly under `src`, so that the path is right from both folders.
 */
export const builtFile = (name: string): URL => new URL(`../dist/${name}.js`, import.meta.url);
