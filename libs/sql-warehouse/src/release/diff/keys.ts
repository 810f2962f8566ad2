/** The columns by which a diff matches a table's rows. */
import { MwError } from '@mw/partitioned-store';
import { stateKey, type TableVersion } from '@mw/partitioned-store/internal';
import { headerSchema } from '../../model/header.js';
import { splitHeader } from '../../model/sql-file.js';
import type { WarehouseOptions } from '../../options.js';

/** A source with a key stores that with each version. */
const KEYED = stateKey<{ readonly key: readonly string[] }>('keyed');

/**
 * A source's key, or a model's grain as the project declares it now. It is empty if there is none, or
 * if the model can't be read: a diff of stored rows must not fail on a mistake in the code.
 */
export async function keyOf(
  { models = [] }: WarehouseOptions,
  table: TableVersion,
): Promise<readonly string[]> {
  const model = models.find(({ name }) => name === table.name);
  if (!model) return KEYED.read(table)?.key ?? [];
  try {
    if (!('load' in model)) return splitHeader(model, headerSchema).value.grain ?? [];
    return headerSchema.safeParse((await model.load()).header).data?.grain ?? [];
  } catch (error) {
    if (error instanceof MwError) return [];
    throw error;
  }
}
