/** Decodes version 1 of PostgreSQL's logical replication messages, with values as text. */
import type { Cell } from '../spool.js';

/** A row's values. A large value that an update left as it was is not sent, and is undefined. */
export type Tuple = readonly (Cell | undefined)[];

/** A message that bears on rows. Only committed transactions are sent, in the order of commit. */
export type Message =
  | { readonly kind: 'begin'; readonly commitOffset: bigint }
  | { readonly kind: 'relation'; readonly id: number; readonly columns: readonly string[] }
  | { readonly kind: 'truncate'; readonly ids: readonly number[] }
  | RowMessage;

/** An insert has `after`, and a delete `before`. An update has `before` if its key changed. */
export interface RowMessage {
  readonly kind: 'row';
  readonly id: number;
  readonly before?: Tuple;
  readonly after?: Tuple;
}

/** @returns Undefined for the other messages. */
export function decodeMessage(bytes: Buffer): Message | undefined {
  let at = 0;
  const skip = (size: number) => (at += size) - size;
  const letter = () => String.fromCharCode(bytes.readUInt8(skip(1)));
  const number = (size: number) => bytes.readUIntBE(skip(size), size);
  const text = (size: number) => bytes.toString('utf8', skip(size), at);
  const name = () => text(bytes.indexOf(0, at) + 1 - at).slice(0, -1);
  const tuple = (): Tuple =>
    Array.from({ length: number(2) }, () => {
      const form = letter();
      return form === 'n' ? null : form === 'u' ? undefined : text(number(4));
    });

  switch (letter()) {
    case 'B':
      return { kind: 'begin', commitOffset: bytes.readBigUInt64BE(at) };
    case 'R': {
      const id = number(4);
      // Its schema, name and kind of identity.
      name();
      name();
      skip(1);
      const columns = Array.from({ length: number(2) }, () => {
        // Flags come before a column's name, and its type after.
        skip(1);
        const column = name();
        skip(8);
        return column;
      });
      return { kind: 'relation', id, columns };
    }
    case 'T': {
      const length = number(4);
      skip(1);
      return { kind: 'truncate', ids: Array.from({ length }, () => number(4)) };
    }
    case 'I':
    case 'U':
    case 'D': {
      const id = number(4);
      if (letter() === 'N') return { kind: 'row', id, after: tuple() };
      const before = tuple();
      const isUpdate = at < bytes.length && letter() === 'N';
      return { kind: 'row', id, before, after: isUpdate ? tuple() : undefined };
    }
    default:
      return undefined;
  }
}
