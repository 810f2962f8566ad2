/** Brings a model's kept totals up to date, and then the model from them. */
import { discard, type DataFile, type FileSet } from '@mw/partitioned-store';
import { DATA_FOLDER, type PendingVersion } from '@mw/partitioned-store/internal';
import type { Difference } from '../plan/staleness.js';
import type { StoredTotals } from '../plan/state.js';
import type { TableState } from '../plan/tables.js';
import { outdatedPiece, totalsTable, type TotalsPlan } from '../plan/totals/plan-totals.js';
import { planWork, type Outdated, type Work } from '../plan/work.js';
import { nextVersion, type Runner } from './next-version.js';

const FOLDER = `${DATA_FOLDER}/_totals`;

/** A model's next version, and the totals that it was computed from. */
export interface FromTotals {
  readonly version: PendingVersion;
  readonly work: Work;
  readonly totals: readonly StoredTotals[];
  /** The files of those totals that no saved version names. */
  readonly added: readonly DataFile[];
}

export async function buildFromTotals(
  runner: Runner,
  { kept, rest, outdated }: TotalsPlan,
  current: TableState | undefined,
): Promise<FromTotals> {
  const { engine, dir, range, strategy, signal } = runner;
  const inputs = new Map(outdated.inputs);
  const rowsFor = (names: Iterable<string>) =>
    new Map([...names].map((name) => [name, inputs.get(name)?.rows as FileSet]));
  const differences: Difference[] = [...outdated.differences];
  const totals: StoredTotals[] = [];
  const added: DataFile[] = [];
  try {
    for (const piece of kept) {
      const { model, binding, before, work } = piece;
      const tables = rowsFor(binding.inputs.keys());
      const { version } = await nextVersion(runner, piece, work, before?.rows, tables, FOLDER);
      const { columns, files, digests } = version;
      added.push(...version.added);
      totals.push({ definition: model.definition, columns, files, digests });
      inputs.set(model.name, totalsTable(dir, version));
      if (!before) differences.push({ scope: 'all', reason: '' });
      else if (version.changed.length > 0)
        differences.push({ input: model.name, keys: [null], reason: '' });
    }

    const seen: Outdated['seen'] = (input) => {
      const before = kept.find(({ model }) => model.name === input)?.before;
      return before
        ? { content: before.content, table: () => Promise.resolve(before) }
        : outdated.seen(input);
    };
    const own = outdatedPiece(rest, { ...outdated, inputs, differences, seen });
    const how = { range, strategy: strategy && ('keys' as const) };
    const work = await engine.session((session) => planWork(session, own, how), signal);
    const tables = rowsFor(rest.binding.inputs.keys());
    const { version } = await nextVersion(runner, rest, work, current?.version, tables);
    return { version, work, totals, added };
  } catch (error) {
    await discard({ dir, files: added });
    throw error;
  }
}
