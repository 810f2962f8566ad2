/** A source's `database` is expanded only to connect, so other commands work without the variable. */
import { parseAddress, type Address } from '@mw/etl/internal';
import { MwError } from '@mw/partitioned-store';
import { withoutSecrets, type Secrets } from '@mw/sql-warehouse/internal';
import { expandText } from '../environment.js';

/** Runs `work` with a database's address. Its errors show nothing that came from the environment. */
export async function withAddress<T>(
  root: string,
  written: string,
  work: (address: Address, secrets: Secrets) => Promise<T>,
): Promise<T> {
  const { value, secrets } = expandText(written);
  try {
    return await work(parseAddress(value, root), secrets);
  } catch (error) {
    throw error instanceof MwError ? withoutSecrets(error, secrets) : error;
  }
}

/** Whether two sources are read from one database, by the same login. */
export function isSameDatabase(root: string, a: string, b: string): boolean {
  const identity = (written: string) =>
    JSON.stringify(parseAddress(expandText(written).value, root));
  try {
    return a === b || identity(a) === identity(b);
  } catch {
    // The one that can't be read says so when it is loaded.
    return false;
  }
}
