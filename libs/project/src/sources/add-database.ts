/** Declares a table of a database in mw.yaml. */
import type { DatabaseDeclaration, DatabaseInference } from '@mw/etl';
import { inferDatabaseSource, withoutPassword } from '@mw/etl/internal';
import { MwError } from '@mw/partitioned-store';
import type { Workspace } from '../workspace.js';
import { checkNewSource, writeSource } from './add.js';
import { withAddress } from './database-address.js';

/** The table to add, and the keys of its source. `database` is written as given, with its `${NAME}`s. */
export interface AddDatabaseOptions extends Omit<DatabaseDeclaration, 'columns'> {
  readonly table: string;
  readonly signal?: AbortSignal;
}

export async function addDatabaseSource(
  workspace: Workspace,
  { table, signal, ...given }: AddDatabaseOptions,
): Promise<DatabaseInference> {
  const { root, engine } = workspace;
  checkNewSource(workspace, table);
  if (withoutPassword(given.database) !== given.database) {
    throw new MwError('BAD_OPTION', 'this URL has a password, which must not go into mw.yaml', {
      hint: "Put the URL in a variable, and name that in single quotes: mw add '${DATABASE_URL}'.",
    });
  }
  const inference = await withAddress(root, given.database, (address) => {
    if (given.sync === 'replication' && address.kind !== 'postgres')
      throw new MwError('NO_REPLICATION', 'only PostgreSQL has `sync: replication`');
    return inferDatabaseSource(given, { ...engine, scratch: undefined, address, signal });
  });
  await writeSource(workspace, table, inference.source);
  return inference;
}
