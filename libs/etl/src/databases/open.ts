/** Opens the reader for an address. Each driver is loaded only when it is needed. */
import type { Address } from './address.js';
import { openMysql } from './mysql.js';
import { connect } from './postgres/connect.js';
import { postgresReader } from './postgres/reader.js';
import { withDriverErrors, type Reader } from './reader.js';
import { openSqlite } from './sqlite.js';

async function openReader(address: Address, signal?: AbortSignal): Promise<Reader> {
  if (address.kind === 'sqlite') return openSqlite(address.path, signal);
  if (address.kind === 'mysql') return openMysql(address, signal);
  return postgresReader(await connect(address, { signal }));
}

/** Runs `work` on one snapshot of a database, and disconnects afterwards. */
export async function withSnapshot<T>(
  address: Address,
  signal: AbortSignal | undefined,
  work: (reader: Reader) => Promise<T>,
): Promise<T> {
  const reader = await withDriverErrors(address, 'open the database', signal, () =>
    openReader(address, signal),
  );
  try {
    return await withDriverErrors(address, 'read the database', signal, async () => {
      await reader.begin();
      return work(reader);
    });
  } finally {
    await reader.close();
  }
}
