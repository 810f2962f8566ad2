/** A dropped table loses its Delta log. Its files stay until a vacuum, so that earlier releases can be read. */
import { MwError } from '../errors.js';
import { checkIsStored } from './history.js';
import { NO_RELEASE } from './release-files.js';
import type { Warehouse } from './warehouse.js';

/** A table, and those that are written along with it. Any of them may be damaged. */
export async function tablesToDrop(warehouse: Warehouse, name: string): Promise<string[]> {
  if (warehouse.release?.tables[name] === undefined) await checkIsStored(warehouse, name);
  const ownerOf = async (table: string) => {
    try {
      return (await warehouse.latest(table))?.owner;
    } catch (error) {
      if (error instanceof MwError && /^BAD_(LOG|STATE)$/.test(error.code)) return undefined;
      throw error;
    }
  };
  const owner = await ownerOf(name);
  if (owner !== undefined && (await warehouse.has(owner))) {
    throw new MwError('BAD_OPTION', `${name} is written along with ${owner}`, {
      hint: `Drop ${owner}, and it goes too.`,
    });
  }
  const tables = [name];
  for (const other of await warehouse.tableNames())
    if (other.startsWith(`${name}_`) && (await ownerOf(other)) === name) tables.push(other);
  return tables;
}

/** Takes tables out of the warehouse, with their pending versions. None is read, so they may be damaged. */
export async function dropFrom(warehouse: Warehouse, names: readonly string[]): Promise<Warehouse> {
  const { tables, failures, held, dropped } = warehouse.release ?? NO_RELEASE;
  const stays = (name: string) => !names.includes(name);
  const last = await Promise.all(
    names.map(async (name) => [name, await warehouse.highestNumber(name)] as const),
  );
  const content = {
    tables: Object.fromEntries(Object.entries(tables).filter(([name]) => stays(name))),
    failures: failures.filter(({ table }) => stays(table)),
    held: Object.fromEntries(Object.entries(held).filter((pair) => pair.every(stays))),
    dropped: { ...dropped, ...Object.fromEntries(last) },
  };
  return warehouse.publish({ content, drops: names });
}
