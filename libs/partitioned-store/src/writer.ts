/**
 * An uncommitted file is named for the process that will commit it. A vacuum can then tell what a
 * crash left behind from a write that is still under way, with no lock.
 */
import { createHash, randomUUID } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { systemCode } from './errors.js';

let machine: string | undefined;

/** Stands for the set of processes whose ids we can look up. Containers may share a host name. */
function thisMachine(): string {
  if (machine !== undefined) return machine;
  let namespace = '';
  try {
    namespace = readlinkSync('/proc/self/ns/pid');
  } catch {
    // Only Linux has them.
  }
  const hash = createHash('sha256').update(hostname() + namespace);
  return (machine = hash.digest('hex').slice(0, 8));
}

/** This process. Give it to another that stages files for this one to commit. */
export function thisWriter(): string {
  return `w${thisMachine()}p${process.pid}`;
}

export function uniqueName(writer = thisWriter()): string {
  return `${randomUUID()}-${writer}`;
}

/** Whether a name from {@link uniqueName} is that of a process known to have ended. */
export function writerHasEnded(name: string): boolean {
  const [, where, pid] = /-w([0-9a-f]{8})p(\d+)\b/.exec(name) ?? [];
  if (where !== thisMachine()) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}
