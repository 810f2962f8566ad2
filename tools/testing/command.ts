import { spawn, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const BIN = fileURLToPath(new URL('../../apps/runner/bin/mw.js', import.meta.url));
// A host zone far from UTC shows up any use of it.
const env = { PATH: process.env.PATH, TZ: 'Pacific/Auckland' };

/** Runs the built command. */
export function mw(cwd: string, ...args: string[]) {
  return spawnSync(process.execPath, [BIN, ...args], { cwd, env, encoding: 'utf8' });
}

export function start(cwd: string, ...args: string[]) {
  return spawn(process.execPath, [BIN, ...args], { cwd, env });
}

export function json(cwd: string, ...args: string[]) {
  return JSON.parse(mw(cwd, ...args).stdout);
}
