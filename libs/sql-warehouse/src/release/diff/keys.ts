/** The columns by which a diff matches a table's rows. */
import { MwError } from '@mw/partitioned-store';
import { headerSchema } from '../../model/header.js';
import { splitHeader } from '../../model/sql-file.js';
import type { WarehouseOptions } from '../../options.js';

/**
 * A source's key or a model's grain, as the project declares it now. It is empty if there is none, or
 * if the model can't be read: a diff of stored rows must not fail on a mistake in the code.
 */
export async function keyOf(
  { models = [], sources = [] }: WarehouseOptions,
  name: string,
): Promise<readonly string[]> {
  const source = sources.find(({ tables }) => tables[0] === name);
  const model = models.find((each) => each.name === name);
  if (source || !model) return source?.key ?? [];
  try {
    if (!('load' in model)) return splitHeader(model, headerSchema).value.grain ?? [];
    return headerSchema.safeParse((await model.load()).header).data?.grain ?? [];
  } catch (error) {
    if (error instanceof MwError) return [];
    throw error;
  }
}
