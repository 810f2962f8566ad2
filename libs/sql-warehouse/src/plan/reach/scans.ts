/** The start of every proof: a scan of a table, and the columns of it that the prover follows. */
import type { Column, Shape } from '@mw/partitioned-store';
import type { ColumnsRead } from './columns-read.js';
import { invert, SAME, type Band } from './day-map.js';
import { tableOf, type Operator } from './plan-tree.js';
import {
  constantRows,
  propagate,
  type Axis,
  type Relation,
  type Scan,
  type Term,
} from './relation.js';

/** The work of a proof grows with the square of the columns that it follows. */
const MAX_AXES = 12;

/** How the values of a column are followed: by their day, or as they are. */
export type Domain = 'days' | 'values';

/** Undefined for a type whose equal values can differ, such as 0.0 and -0.0, and for nested types. */
export function domainOf({ type }: Pick<Column, 'type'>): Domain | undefined {
  if (typeof type !== 'string') return undefined;
  if (['date', 'timestamp', 'timestamp_ntz'].includes(type)) return 'days';
  return ['string', 'long', 'integer', 'short', 'byte', 'boolean'].includes(type)
    ? 'values'
    : undefined;
}

/** In every row, old or new, the day of `column` is within `band` of the partition, or both are NULL. */
export interface Tie {
  readonly table: string;
  readonly column: Column;
  readonly band: Band;
}

/** What the prover is told of a query's surroundings. */
export interface Setting {
  readonly inputs: ReadonlyMap<string, Shape>;
  readonly columns: ColumnsRead;
  readonly timezone: string;
  readonly ties?: readonly Tie[];
}

export function scan(operator: Operator, setting: Setting): Relation {
  const { inputs, columns: used, timezone, ties = [] } = setting;
  const { column_indexes: indexes = [], names = [] } = operator;
  const rows = constantRows(indexes.length, timezone);
  const table = tableOf(operator) ?? '';
  const shape = inputs.get(table);
  if (!shape) return rows;

  const [partition] = shape.partitionBy;
  const read = indexes.map(({ index }) => shape.columns.find(({ name }) => name === names[index]));
  const rank = (column: Column) =>
    column.name === partition
      ? 0
      : used.compared.get(table)?.has(column.name)
        ? 1
        : domainOf(column) === 'days'
          ? 2
          : 3;
  const own: Scan = { table };
  const axes = read
    .flatMap((column) => (column && domainOf(column) ? column : []))
    .filter((column) => rank(column) === 0 || used.read.get(table)?.has(column.name))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_AXES)
    .map((column): Axis => ({ scan: own, column }));

  const facts = new Map(rows.facts);
  const origins = new Map(rows.origins);
  const columns = rows.columns.map((other, n): Term => {
    const axis = axes.find(({ column }) => column === read[n]);
    if (!axis) return other;
    const variable = { cause: other.variable.cause, sources: [axis] };
    facts.set(variable, new Map([[axis, SAME]]));
    const { name, type } = axis.column as Column;
    if (name === partition && type !== 'timestamp' && type !== 'timestamp_ntz')
      origins.set(variable, [{ table, map: [] }]);
    return { variable, map: [] };
  });
  const variableOf = (name?: string) =>
    columns[read.findIndex((each) => each?.name === name)]?.variable;
  const links = ties.flatMap(({ table: tied, column, band }) => {
    const day = variableOf(partition);
    const time = variableOf(column.name);
    if (tied !== table || !day || !time) return [];
    return [
      { from: day, to: time, band },
      { from: time, to: day, band: invert(band) },
    ];
  });
  // An axis with no column carries the causes for a scan that has no other.
  return propagate({
    ...rows,
    columns,
    facts,
    origins,
    links,
    axes: axes.length > 0 ? axes : [{ scan: own }],
  });
}
