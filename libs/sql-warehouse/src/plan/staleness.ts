/** Which partitions of a model are stale. Pure: it reads no file and runs no SQL. */
import type { PartitionKey } from '@mw/partitioned-store';
import { changedPartitions, sameShape, sortKeys } from '@mw/partitioned-store/internal';
import type { Binding } from '../model/bind.js';
import type { Model } from '../model/model.js';
import type { TableContents } from '../options.js';
import { whyOutdated, type Clock } from './clock.js';
import { apply, dayNumber, dayText, invert } from './reach/day-map.js';
import { describeKeys, includes, isEmpty, listed, NOTHING, split, spread, union } from './scope.js';
import type { Scope, DayRange } from './scope.js';
import { fingerprintInput, type ModelState } from './state.js';

/** A model's table as it is now. */
export interface Current extends TableContents {
  readonly state: ModelState | undefined;
}

/** One thing that differs from what the last build recorded. */
export type Difference = { readonly reason: string } & (
  { readonly scope: Scope } | { readonly input: string; readonly keys: readonly PartitionKey[] }
);

/** What a build computes of one model. */
export interface Work {
  readonly scope: Scope;
  /** The partitions in `scope` that can be named beforehand. */
  readonly keys: readonly PartitionKey[];
  /** Whether `scope` may have others. */
  readonly mayGrow?: boolean;
  /** What stays stale. */
  readonly pending: Scope;
  readonly reason: string;
}

/**
 * What has changed since a model was last built. With no differences, it is fresh. This does not
 * bind the model, so a build with nothing to do is fast.
 */
export function findDifferences(
  { definition, code }: Pick<Model, 'definition' | 'code'>,
  current: Current | undefined,
  inputs: ReadonlyMap<string, TableContents>,
  { full, clock }: { readonly full: boolean; readonly clock: Clock },
): Difference[] {
  const everything = (reason: string) => [{ reason, scope: 'all' as const }];
  const state = current?.state;
  if (!current || !state) return everything('first build');
  if (full) return everything('full build');
  if (state.definition !== definition)
    return everything('its SQL, its partition or the time zone changed');
  const outdated = whyOutdated(state, clock) ?? (state.used && code?.whyStale?.(state.used));
  if (outdated !== undefined) return everything(outdated);

  const differences: Difference[] = [];
  const on = ({ shape }: TableContents, keys: PartitionKey[]) =>
    shape.partitionBy.length > 0 ? ` on ${describeKeys(keys)}` : '';
  for (const [name, input] of inputs) {
    const seen = state.inputs[name];
    if (seen?.shape !== fingerprintInput({ ...input, content: new Map() }).shape)
      return everything(`the columns of ${name} changed`);
    const keys = changedPartitions(new Map(seen.content), input.content);
    if (keys.length > 0)
      differences.push({ input: name, keys, reason: `${name} changed${on(input, keys)}` });
    if (input.mayGrow) differences.push({ scope: 'all', reason: `${name} may gain partitions` });
  }
  const edited = changedPartitions(new Map(state.content), current.content);
  if (edited.length > 0) {
    differences.push({
      scope: listed(edited),
      reason: `another writer changed it${on(current, edited)}`,
    });
  }
  if (state.pending)
    differences.push({ scope: state.pending, reason: 'an earlier build left partitions out' });
  return differences;
}

/** @param window Limits the work of a model that is partitioned by a date. */
export function planWork(
  binding: Binding,
  differences: readonly Difference[],
  current: Current | undefined,
  inputs: ReadonlyMap<string, TableContents>,
  window?: DayRange,
): Work {
  const { shape } = binding;
  const reasons = differences.map(({ reason }) => reason);
  const partition = shape.columns.find(({ name }) => name === shape.partitionBy[0]);
  if (!partition)
    return { scope: 'all', keys: [null], pending: NOTHING, reason: reasons.join('; ') };

  let stale = differences.map((difference) => scopeOf(difference, binding)).reduce(union, NOTHING);
  // A table has one schema, so its partitions can't change theirs one at a time.
  const reshaped = current !== undefined && !sameShape(current.shape, shape);
  if (reshaped) stale = 'all';
  const existing =
    current?.shape.partitionBy[0] === partition.name ? [...current.content.keys()] : [];
  const possible = possibleKeys(binding, inputs);
  const named = (scope: Scope) => {
    const candidates = [...existing, ...(possible ?? (scope === 'all' ? [] : scope.keys))];
    return sortKeys(candidates.filter(includes(scope)));
  };

  const limited = window && partition.type === 'date';
  if (limited && reshaped) reasons.push('its columns changed, so no day can be left out');
  // Skip partitions that have no rows and can't get any from the inputs.
  if (possible && (stale !== 'all' || (limited && !reshaped))) stale = listed(named(stale));
  const { inside, outside } =
    limited && !reshaped ? split(stale, window) : { inside: stale, outside: NOTHING };
  return {
    scope: inside,
    keys: isEmpty(inside) ? [] : named(inside),
    mayGrow: !possible && (inside === 'all' || inside.spans.length > 0),
    pending: outside,
    reason: reasons.join('; '),
  };
}

function scopeOf(difference: Difference, { reach }: Binding): Scope {
  if ('scope' in difference) return difference.scope;
  const onInput = reach.get(difference.input);
  return onInput?.kind === 'bands'
    ? spread(listed(difference.keys), onInput.bands.map(invert))
    : 'all';
}

/**
 * Every partition that could get rows from the inputs, or undefined if the prover could not tell.
 */
function possibleKeys(
  { origins }: Binding,
  inputs: ReadonlyMap<string, TableContents>,
): PartitionKey[] | undefined {
  if (origins?.some(({ table }) => inputs.get(table)?.mayGrow)) return undefined;
  return origins?.flatMap(({ table, map }) =>
    [...(inputs.get(table)?.content.keys() ?? [])].map((key) =>
      key === null || map.length === 0 ? key : dayText(apply(map, dayNumber(key))),
    ),
  );
}
