/** A model's build state. */
import type { Column, DataFile, FileDigests, PartitionKey } from '@mw/partitioned-store';
import { shapeText, stateKey } from '@mw/partitioned-store/internal';
import type { Uses } from '../model/macros/macro.js';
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

/** The stored result of a check. */
export interface CheckRecord extends VolatileUse {
  /** For `references`, a digest of the table that it passed against. */
  readonly against?: string;
  /** The number of that table's version. */
  readonly version?: number;
  /** The macros and variables that it used. */
  readonly uses?: Uses;
  /** Set if its `allow` covers the failing rows. */
  readonly tolerated?: boolean;
  /** The number of failing rows in each partition. */
  readonly violations: readonly (readonly [PartitionKey, number])[];
}

/** The stored rows of one aggregate inside a model. They are as up to date as the model's `inputs`. */
export interface StoredTotals {
  readonly definition: string;
  readonly columns: readonly Column[];
  readonly files: readonly DataFile[];
  readonly digests: FileDigests;
}

/**
 * Outside `pending`, every partition holds what `definition` gives over `inputs`. That covers
 * empty and vanished partitions too: they are the ones that `content` lacks.
 */
export interface ModelState extends VolatileUse {
  readonly definition: string;
  /** The parts of `definition`, if it has macros or variables. */
  readonly uses?: Uses;
  /** For a code model, what its last run used. */
  readonly used?: CodeModelUse;
  readonly inputs: Readonly<Record<string, InputFingerprint>>;
  /** The number of each input's version, from which its changed rows can be worked out. */
  readonly versions?: Readonly<Record<string, number>>;
  readonly totals?: readonly StoredTotals[];
  /** What was built. Where the table differs, another writer has changed it. */
  readonly content: Digests;
  /** The stale partitions that a build with `from` or `to` left out. */
  readonly pending?: Scope;
  readonly checks: Readonly<Record<string, CheckRecord>>;
}

export const MODEL_STATE = stateKey<ModelState>('model');

export function fingerprintInput({ shape, content }: TableContents): InputFingerprint {
  return { shape: fingerprintOf(shapeText(shape)), content: [...content].sort() };
}
