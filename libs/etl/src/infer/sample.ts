/** What the choice of a type starts from, and what it gives. */
import { meansNoValue } from '../casts/cast.js';
import { halfWidth, type DecimalMark } from '../casts/number.js';
import type { ColumnDeclaration } from '../source.js';
import type { SourceType } from '../source-type.js';

/** One column of some files that were read together. */
export interface Sample {
  readonly path: string;
  /** A query of its distinct values, as `text`. */
  readonly texts: string;
  readonly mark: DecimalMark;
  /** Its format has numbers of its own, so `mark` says nothing of other files. */
  readonly native?: boolean;
  readonly pointInDoubt?: boolean;
}

/** What the user has said of a column. */
export type Stated = Pick<ColumnDeclaration, 'format' | 'truncate'>;

/** A column's type, with the keys that reading it needs. */
export interface Inferred extends Pick<ColumnDeclaration, 'format' | 'unit'> {
  readonly type: SourceType;
  /** What a person should know of the choice. */
  readonly note?: string;
}

/** A query's texts that stand for a value, trimmed. */
export const valuesOf = (texts: string): string =>
  `select ${halfWidth('trim(text)')} as text from (${texts}) where not ${meansNoValue('text')}`;
