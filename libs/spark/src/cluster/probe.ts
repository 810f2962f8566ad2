/** Checks, on connecting, that the executors have Node, mw and the shared folders. */
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import { makeWorkFolder } from '@mw/partitioned-store/internal';
import type { SparkSession } from '../client/session.js';
import { fromLine, VERSION, type ProbeResult } from '../protocol.js';
import { command, eachTask, EXECUTOR, shellWord } from './transform.js';

const NODE_MAJOR = 20;
const NODE_MINOR = 19;
const WAIT_MS = 120_000;

export interface Probe {
  readonly node: string;
  readonly folders: readonly string[];
  readonly signal: AbortSignal | undefined;
}

/** Gives the number of tasks that the cluster runs at once. */
export async function probe(
  session: SparkSession,
  { node, folders, signal }: Probe,
): Promise<number> {
  const made: string[] = [];
  const timeout = AbortSignal.timeout(WAIT_MS);
  const limited = signal ? AbortSignal.any([signal, timeout]) : timeout;
  try {
    for (const folder of folders) {
      made.push(await makeWorkFolder(folder));
      await writeFile(join(made.at(-1) ?? '', 'mark'), '');
    }
    const partitions = await session.rows(
      'select distinct spark_partition_id() from range(100000)',
      limited,
    );
    // Check for Node and mw in the shell first, because our own program can't run without them.
    const script = `cat >/dev/null
      version=$(${shellWord(node)} --version) || { echo "node $(uname -n)"; exit; }
      [[ $version =~ ^v([0-9]+)\\.([0-9]+) ]] && (( BASH_REMATCH[1] * 1000 + BASH_REMATCH[2] >= ${NODE_MAJOR * 1000 + NODE_MINOR} )) ||
        { echo "node $(uname -n) $version"; exit; }
      [ -r ${shellWord(EXECUTOR)} ] || { echo "mw $(uname -n)"; exit; }
      ${command(
        node,
        'probe',
        made.map((folder) => join(folder, 'mark')),
      )}`;
    for (const { line } of await session.rows<{ line: string }>(
      eachTask(partitions.length, script),
      limited,
    ))
      check(line, node);
    return partitions.length;
  } catch (error) {
    if (error !== timeout.reason) throw error;
    throw new MwError('SPARK_NOT_READY', `Spark ran no task within ${WAIT_MS / 1000} s`, {
      hint: 'Check that it has executors, and that other jobs leave them free.',
    });
  } finally {
    for (const folder of made) await rm(folder, { recursive: true, force: true });
  }
}

function check(line: string, node: string): void {
  const refuse = (where: string, problem: string, hint: string) =>
    new MwError('SPARK_NOT_READY', `the executor on ${where} ${problem}`, { hint });
  const [lacks, host = '', old] = line.split(' ');
  const install = `Install mw ${VERSION} on every executor, at the same path as here, or on storage that they share.`;
  if (lacks === 'node') {
    throw refuse(
      host,
      old ? `has Node ${old}` : `cannot run ${node}`,
      `Install Node ${NODE_MAJOR}.${NODE_MINOR} or later on every executor. If it is not on their PATH, set MW_SPARK_NODE here to its path there.`,
    );
  }
  if (lacks === 'mw') throw refuse(host, `has no ${EXECUTOR}`, install);
  const { executor, version, unshared, broken } = fromLine(line) as ProbeResult;
  if (version !== VERSION) throw refuse(executor, `has mw ${version}`, install);
  if (unshared) {
    throw refuse(
      executor,
      `does not share ${unshared.folder} (${unshared.why})`,
      "Mount that folder at the same path on every executor, and let Spark's user write to it.",
    );
  }
  if (broken)
    throw refuse(
      executor,
      `cannot load DuckDB: ${broken}`,
      'Install mw on a machine with the same operating system and processor as the executors.',
    );
}
