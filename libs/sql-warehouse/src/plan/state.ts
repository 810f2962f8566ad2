/** A model's build state. */
import type { PartitionKey } from '@mw/partitioned-store';
import { shapeText, stateKey } from '@mw/partitioned-store/internal';
import type { CodeModelUse } from '../model/code-model.js';
import { fingerprintOf } from '../model/statement.js';
import type { TableContents } from '../options.js';
import type { VolatileUse } from './clock.js';
import type { Scope } from './scope.js';

type Digests = readonly (readonly [PartitionKey, string])[];

/** An input as the last build saw it. */
export interface InputFingerprint {
  readonly shape: string;
  readonly content: Digests;
}

/** How a check came out. */
export interface CheckRecord extends VolatileUse {
  /** For `references`, a digest of the table that it passed against. */
  readonly against?: string;
  /** Offending rows in each partition. */
  readonly violations: readonly (readonly [PartitionKey, number])[];
}

/**
 * Outside `pending`, every partition holds what `definition` gives over `inputs`. That covers
 * empty and vanished partitions too: they are the ones that `content` lacks.
 */
export interface ModelState extends VolatileUse {
  readonly definition: string;
  /** For a model that is made by code, what its last run used. */
  readonly used?: CodeModelUse;
  readonly inputs: Readonly<Record<string, InputFingerprint>>;
  /** What was built. Where the table differs, another writer has changed it. */
  readonly content: Digests;
  /** What a build limited to some days left out. */
  readonly pending?: Scope;
  readonly checks: Readonly<Record<string, CheckRecord>>;
}

export const MODEL_STATE = stateKey<ModelState>('model');

export function fingerprintInput({ shape, content }: TableContents): InputFingerprint {
  return { shape: fingerprintOf(shapeText(shape)), content: [...content].sort() };
}
