/** Finds places in sorted segments, reading only the records between two samples. */
import { Cursor } from '../shuffle/cursor.js';
import type { Mark, Segment } from '../shuffle/run-file.js';

/** Just before a record: its offset in the file, and its number in the segment. */
export type Position = Pick<Mark, 'offset' | 'index'>;

/** One place in the merged order of a partition: a position in each of its segments. */
export type Cut = readonly Position[];

export const startOf = (segments: readonly Segment[]): Cut =>
  segments.map(({ start }) => ({ offset: start, index: 0 }));

export const endOf = (segments: readonly Segment[]): Cut =>
  segments.map(({ end, records }) => ({ offset: end, index: records }));

/** Before the first record whose key and sort key are at least `id`. */
function seek(segment: Segment, id: string): Position {
  const mark = segment.marks?.findLast((each) => each.id < id);
  let { offset, index } = mark ?? { offset: segment.start, index: 0 };
  const cursor = new Cursor({ ...segment, start: offset }, 0);
  const wanted = Buffer.from(id, 'latin1');
  try {
    for (; cursor.advance() && cursor.isBefore(wanted); index++)
      offset += cursor.end - cursor.start;
  } finally {
    cursor.close();
  }
  return { offset, index };
}

/** No sort key starts with this byte, so `key + PAST` sorts after all records of `key`. */
const PAST = '\xff';

export const beforeKey = (segments: readonly Segment[], key: string): Cut =>
  segments.map((segment) => seek(segment, key));

export const afterKey = (segments: readonly Segment[], key: string): Cut =>
  beforeKey(segments, key + PAST);

/** Before a sampled record of the segment `rank`. Equal records go in the order of their segments. */
export function beforeMark(segments: readonly Segment[], mark: Mark, rank: number): Cut {
  return segments.map((segment, n) =>
    n === rank ? mark : seek(segment, n < rank ? mark.id + PAST : mark.id),
  );
}

/** The records between two cuts. */
export function between(segments: readonly Segment[], from: Cut, to: Cut): Segment[] {
  return segments.flatMap(({ path }, n) => {
    const first = from[n] as Position;
    const last = to[n] as Position;
    const records = last.index - first.index;
    return records > 0 ? { path, start: first.offset, end: last.offset, records } : [];
  });
}
