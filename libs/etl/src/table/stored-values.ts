/** Where in a stored row each column of a changed declaration finds its value. */
import { identifier, literal } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import { keysOf, spellingOf } from '../files/constants.js';
import { headerKey } from '../rows/header-names.js';
import type { StoredColumn } from '../source/changes.js';
import { storedType } from '../source/column-type.js';
import { derivationOrder, type DeclaredColumn } from '../source/columns.js';
import { parsePath } from '../source/json-path.js';
import { anyOf, convertValue, mayRound, nothing, textAt, type Converted } from './convert-value.js';
import type { Target } from './target.js';

/** A declared column, in terms of the stored ones. */
export interface ColumnPlan extends Converted {
  readonly column: DeclaredColumn;
  /** The stored columns that it takes over, the one that outranks the others first. */
  readonly inputs: readonly StoredColumn[];
  /** Its `sql` must be run. Then `value` is what that reads under the column's own name. */
  readonly derive: boolean;
  /** Values of the files that it now overwrites. They must come out the same. */
  readonly replaces?: Converted;
}

type Settings = Pick<Target, 'source' | 'timezone'>;

/** A plan for each declared column, in their order. */
export function planColumns(
  columns: readonly DeclaredColumn[],
  stored: readonly StoredColumn[],
  settings: Settings,
): ColumnPlan[] {
  const declared = new Set(columns.map(({ name }) => name));
  const plans = new Map(
    columns.map((column) => {
      const free = stored.filter(({ name }) => name === column.name || !declared.has(name));
      return [column.name, planColumn(column, inputsOf(column, free), stored, settings)];
    }),
  );
  // A derived column follows the columns that it reads.
  for (const { name, reads, fromFile } of derivationOrder(columns)) {
    const plan = plans.get(name);
    const changed = (read: string) => {
      const other = plans.get(read);
      return other && (other.derive || other.value !== identifier(read));
    };
    if (plan && !fromFile && reads.some(changed)) plans.set(name, { ...plan, derive: true });
  }
  return [...plans.values()];
}

/** A column is renamed through `aliases`, or by giving its `path` to another. */
function inputsOf(column: DeclaredColumn, free: readonly StoredColumn[]): StoredColumn[] {
  const keys = column.fromFile && column.path === undefined ? keysOf(column) : [];
  const inputs = [
    ...free.filter(({ name }) => name === column.name),
    ...keys.flatMap((key) => free.filter(({ name }) => headerKey(name) === key)),
    ...free.filter(({ origin }) => origin !== undefined && origin === column.path),
  ];
  return [...new Set(inputs)];
}

function planColumn(
  column: DeclaredColumn,
  inputs: readonly StoredColumn[],
  stored: readonly StoredColumn[],
  settings: Settings,
): ColumnPlan {
  const { type, sql, path, fromFile } = column;
  const own = inputs.filter(({ derived }) => !derived);
  const plan = { column, inputs, derive: false };
  const sameOrigin = inputs.length > 0 && inputs.every(({ origin }) => origin === (sql ?? path));

  if (sql !== undefined && !fromFile) {
    const asStored = firstValue(column, inputs, settings);
    if (sameOrigin && asStored.value === identifier(column.name) && !inOtherZone(inputs, settings))
      return { ...plan, value: asStored.value, lost: 'false' };
    const replaces = sameOrigin ? undefined : firstValue(column, own, settings);
    return { ...plan, value: nothing(type), lost: 'false', derive: true, replaces };
  }
  if (sameOrigin) return { ...plan, ...firstValue(column, inputs, settings) };
  if (path !== undefined) {
    const replaces = firstValue(column, own, settings);
    const value = extract(column, path, stored, settings);
    return { ...plan, ...value, derive: sql !== undefined, replaces };
  }
  // What other `sql` or a `path` made of the files' values is not what the files held.
  const { value, lost } = firstValue(column, inputs, settings);
  const altered = own.filter(({ origin }) => origin !== undefined).map(isFilled);
  return { ...plan, value, lost: anyOf([lost, ...altered]), derive: sql !== undefined };
}

/** SQL for whether a stored column has a value. */
export const isFilled = ({ name }: Pick<StoredColumn, 'name'>): string =>
  `${identifier(name)} is not null`;

const inOtherZone = (inputs: readonly StoredColumn[], { timezone }: Settings) =>
  inputs.some(({ zone }) => zone !== undefined && zone !== timezone);

const textRules = (column: DeclaredColumn, { source, timezone }: Settings) => ({
  timezone,
  spelling: { ...spellingOf(column), mark: source.decimal, pointInDoubt: true },
});

/** The value of the first of `inputs` that has one, in the column's type. */
function firstValue(
  column: DeclaredColumn,
  inputs: readonly StoredColumn[],
  settings: Settings,
): Converted {
  const all = inputs.map((input): Converted => {
    const stored = identifier(input.name);
    const unchanged =
      typeName(input.type) === typeName(storedType(column.type)) &&
      (input.declaredAs === column.type || !column.type.includes('json'));
    const { value, lost } = unchanged
      ? { value: stored, lost: 'false' }
      : convertValue(stored, input.type, column.type, textRules(column, settings));
    // A stored instant does not say whether its file gave an offset.
    const moved = typeName(input.type).includes('timestamp') && inOtherZone([input], settings);
    return { value, lost: moved ? isFilled(input) : lost };
  });
  if (all.length <= 1) return all[0] ?? { value: nothing(column.type), lost: 'false' };
  const pick = (part: keyof Converted) =>
    `(case ${inputs.map((input, n) => `when ${isFilled(input)} then ${all[n]?.[part] ?? ''}`).join(' ')} end)`;
  return { value: pick('value'), lost: pick('lost') };
}

function extract(
  column: DeclaredColumn,
  path: string,
  stored: readonly StoredColumn[],
  settings: Settings,
): Converted {
  const [key = '', ...steps] = parsePath(path) ?? [];
  const root = stored.find(({ name, origin }) => !origin && headerKey(name) === headerKey(key));
  // A key that no column holds was in no file, unless other paths took parts of its value.
  const isBelow = ({ origin = '' }: StoredColumn) =>
    headerKey(parsePath(origin)?.[0] ?? '') === headerKey(key);
  if (!root) return { value: nothing(column.type), lost: String(stored.some(isBelow)) };
  const name = identifier(root.name);
  const json =
    root.type === 'string' ? `if(json_valid(${name}), ${name}, null)` : `to_json(${name})::varchar`;
  const rules = textRules(column, settings);
  const { value, lost } = convertValue(textAt(json, steps), 'string', column.type, rules);
  // A file's keys match in any spelling, and stored JSON is searched in only one.
  const last = steps.at(-1) ?? key;
  const keys = `regexp_replace(lower(${json}), '[^\\pL\\pN":]', '', 'g')`;
  const respelt = `(${value} is null and not contains(${json}, ${literal(JSON.stringify(last))})
    and contains(${keys}, ${literal(`"${headerKey(last)}":`)}))`;
  return { value, lost: anyOf([lost, respelt, mayRound(json)]) };
}
