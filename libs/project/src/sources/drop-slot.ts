/** Removes a replication slot along with the last table that follows it. */
import { DATABASE_STATE, logStates, settleSlot } from '@mw/etl/internal';
import { slotRemains, withoutPassword } from '@mw/etl/internal';
import { MwError } from '@mw/partitioned-store';
import { Warehouse, type TableVersion } from '@mw/partitioned-store/internal';
import { hideSecrets } from '@mw/sql-warehouse/internal';
import type { Workspace } from '../workspace.js';
import { withAddress } from './database-address.js';

/**
 * @param dropped The last version of a table that has just been dropped.
 * @returns What to tell the user.
 */
export async function dropSlotOf(
  { root, warehouse: folder, config }: Workspace,
  dropped: TableVersion | undefined,
): Promise<string[]> {
  const state = DATABASE_STATE.read(dropped);
  if (!state?.log) return [];
  const { slot } = state.log;
  const warehouse = await Warehouse.open(folder);
  const logs = await logStates(warehouse, await warehouse.tableNames());
  if (logs.some((log) => log.slot === slot))
    return [`the replication slot ${slot} stays, for the other tables of its database`];
  // The source has usually left mw.yaml by now. If not, its URL may have a password.
  const declared = Object.values(config.databases).map(({ database }) => database);
  const written = declared.find((url) => withoutPassword(url) === state.database);
  try {
    return await withAddress(root, written ?? state.database, async (address, secrets) => [
      hideSecrets(await settleSlot(address, slot, []), secrets),
    ]);
  } catch (error) {
    if (!(error instanceof MwError)) throw error;
    return [slotRemains(slot, error.problem)];
  }
}
