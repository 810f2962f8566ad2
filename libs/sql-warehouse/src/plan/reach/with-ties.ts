/**
 * A range of time keeps a query near its partition only if the time is near the partition's day.
 * The SQL does not say so, but the rows may.
 */
import type { Column } from '@mw/partitioned-store';
import { SAME, type Band } from './day-map.js';
import type { Proof } from './prove.js';
import { domainOf, type Setting, type Tie } from './scans.js';
import { isDirect } from './ways.js';

/** The band of a {@link Tie}, if a table's rows have one. */
export type TieFinder = (table: string, column: Column) => Promise<Band | undefined>;

/** The plain proof, unless ties lead from the output's partitions to more inputs. */
export async function proveWithTies(
  prove: (setting: Setting) => Proof,
  setting: Setting,
  find: TieFinder | undefined,
): Promise<Proof> {
  const { inputs, columns: used } = setting;
  const plain = prove(setting);
  const reaches = ({ byPartition }: Proof, table: string) =>
    byPartition !== undefined && isDirect(byPartition, table);
  const gains = (proof: Proof) =>
    [...inputs.keys()].some((table) => reaches(proof, table) && !reaches(plain, table));

  const hoped = [...inputs].flatMap(([table, { columns, partitionBy }]): Tie[] => {
    const partition = columns.find(({ name }) => name === partitionBy[0]);
    if (partition?.type !== 'date' || reaches(plain, table)) return [];
    const isCompared = (column: Column) => used.compared.get(table)?.has(column.name);
    return columns
      .filter((column) => column !== partition && domainOf(column) === 'days' && isCompared(column))
      .map((column) => ({ table, column, band: SAME }));
  });
  const mayGain = plain.byPartition?.domain === 'days' && hoped.length > 0;
  if (!find || !mayGain || !gains(prove({ ...setting, ties: hoped }))) return plain;

  const ties = [];
  for (const tie of hoped) {
    const band = await find(tie.table, tie.column);
    if (band) ties.push({ ...tie, band });
  }
  const tied = prove({ ...setting, ties });
  return gains(tied) ? tied : plain;
}
