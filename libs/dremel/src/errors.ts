/** Where a {@link DremelError} is. */
export interface Place {
  /** Counted from 1. */
  readonly record?: number;
  /** A line of a schema, counted from 1. */
  readonly line?: number;
  readonly path?: string;
}

/** A failure that the caller's input explains. Its message is fit to show a user. */
export class DremelError extends Error {
  override readonly name = 'DremelError';

  constructor(
    /** Stable across releases, for programs to branch on. */
    readonly code:
      'BAD_SCHEMA' | 'BAD_RECORD' | 'BAD_SELECTION' | 'BAD_COLUMN' | 'BAD_JSON' | 'BAD_FILE',
    /** The cause in words, without the place. */
    readonly problem: string,
    readonly place: Place = {},
  ) {
    const { line, record, path } = place;
    const parts = [line && `line ${line}`, record && `record ${record}`, path, problem];
    super(parts.filter(Boolean).join(': '));
  }
}
