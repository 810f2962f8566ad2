import { cpSync } from 'node:fs';
import { folder } from './files.js';

/** A copy of a folder under `fixtures/`, removed when the running test ends. */
export function fixture(name: string): string {
  const dir = folder();
  cpSync(new URL(`../../fixtures/${name}`, import.meta.url), dir, { recursive: true });
  return dir;
}
