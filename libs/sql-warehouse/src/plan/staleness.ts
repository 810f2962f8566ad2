/** What has changed since a model was last built. Pure: it reads no file and runs no SQL. */
import type { PartitionKey } from '@mw/partitioned-store';
import { changedPartitions } from '@mw/partitioned-store/internal';
import { changedUses } from '../model/macros/macro.js';
import type { Model } from '../model/model.js';
import type { TableContents } from '../options.js';
import { whyOutdated, type Clock } from './clock.js';
import { describeKeys, listed, type Scope } from './scope.js';
import { fingerprintInput, type ModelState } from './state.js';

/** A model's table as it is now. */
export interface Current extends TableContents {
  readonly state: ModelState | undefined;
}

/** One thing that differs from what the last build recorded. */
export type Difference = { readonly reason: string } & (
  | { readonly scope: Scope }
  | { readonly input: string; readonly keys: readonly PartitionKey[] }
  /** The clock that the last build saw. */
  | { readonly since: number }
);

/**
 * What has changed since a model was last built. With no differences, it is fresh. This does not
 * bind the model, so a build with nothing to do is fast.
 */
export function findDifferences(
  { definition, uses, code }: Pick<Model, 'definition' | 'uses' | 'code'>,
  current: Current | undefined,
  inputs: ReadonlyMap<string, TableContents>,
  { full, clock }: { readonly full: boolean; readonly clock: Clock },
): Difference[] {
  const everything = (reason: string) => [{ reason, scope: 'all' as const }];
  const state = current?.state;
  if (!current || !state) return everything('first build');
  if (full) return everything('full build');
  if (state.definition !== definition)
    return everything(
      changedUses(state.uses, uses) ?? 'its SQL, its partition or the time zone changed',
    );
  const outdated = whyOutdated(state, clock) ?? (state.used && code?.whyStale?.(state.used));
  const since = code ? undefined : state.clock?.at;
  const differences: Difference[] = [];
  if (outdated !== undefined) {
    if (since === undefined) return everything(outdated);
    differences.push({ reason: outdated, since });
  }
  const on = ({ shape }: TableContents, keys: PartitionKey[]) =>
    shape.partitionBy.length > 0 ? ` on ${describeKeys(keys)}` : '';
  for (const [name, input] of inputs) {
    const seen = state.inputs[name];
    if (seen?.shape !== fingerprintInput({ ...input, content: new Map() }).shape)
      return everything(`the columns of ${name} changed`);
    const keys = changedPartitions(new Map(seen.content), input.content);
    if (keys.length > 0)
      differences.push({ input: name, keys, reason: `${name} changed${on(input, keys)}` });
    else if (input.mayGrow)
      differences.push({ input: name, keys, reason: `${name} may gain partitions` });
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
