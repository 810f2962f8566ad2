/**
 * Balances the reduce tasks, using samples of the map output.
 *
 * Think of all records sorted by hash partition and then by key. Each task gets a consecutive range
 * of that list, so the order of the output does not depend on where the ranges end. A range ends
 * between two keys, or inside a heavy key if the stage says how to merge its parts.
 */
import { keyFromId } from '../codec/key.js';
import { bytesIn, recordsIn, type Mark, type Segment } from '../shuffle/run-file.js';
import type { Splitting } from '../job/stage.js';
import { totalOf, type HeavyKey } from '../run/statistics.js';
import type { Piece } from '../tasks/protocol.js';
import { afterKey, beforeKey, beforeMark, between, endOf, startOf, type Cut } from './locate.js';

/** A partition or key is heavy if it is this many times larger than the mean partition. */
const HEAVY = 1.5;
/** A key with fewer records is never split or reported as heavy. */
const FEW_RECORDS = 1000;

/**
 * Records that go to one task: those from one sampled key to the next, or a part of a heavy key.
 */
interface Chunk {
  readonly partition: number;
  readonly key: string;
  bytes: number;
  /** Set if it starts inside its key. */
  readonly inside?: { readonly mark: Mark; readonly rank: number };
}

export interface Balance {
  /** What each reduce task reads. */
  readonly tasks: readonly (readonly Piece[])[];
  readonly heavyKeys: readonly HeavyKey[];
}

/** @param shuffle Each hash partition's segments, in the order of the input. */
export function balance(shuffle: readonly (readonly Segment[])[], splitting: Splitting): Balance {
  const sizes = shuffle.map(bytesIn);
  const largest = Math.max(...sizes);
  const mean = totalOf(sizes, (size) => size) / sizes.length;
  const plain = shuffle.map((segments) => [
    { segments: between(segments, startOf(segments), endOf(segments)) },
  ]);
  const isSampled = shuffle.some((segments) => segments.some(({ marks }) => marks));
  if (!isSampled || largest <= mean * HEAVY) return { tasks: plain, heavyKeys: [] };

  const samples = shuffle.flatMap(samplesOf);
  const keys = joined(samples, () => false);
  const total = recordsIn(shuffle.flat());
  const heavy = keys
    .filter(({ bytes }) => bytes > mean)
    .map(({ partition, key }) => {
      const segments = shuffle[partition] ?? [];
      const from = beforeKey(segments, key);
      const to = afterKey(segments, key);
      return { key, from, to, segments: between(segments, from, to), parts: 0 };
    })
    .filter(({ segments }) => recordsIn(segments) >= FEW_RECORDS);
  const byKey = new Map(heavy.map((each) => [each.key, each]));
  const splits = splitting === 'concatenate' || splitting === 'merge';
  const bins = pack(splits ? joined(samples, (key) => byKey.has(key)) : keys, shuffle.length);
  const isWorthwhile =
    Math.max(...bins.map((bin) => totalOf(bin, ({ bytes }) => bytes))) < largest * 0.95;

  const tasks =
    splitting === 'pinned' || !isWorthwhile ? plain : assignToTasks(shuffle, bins, byKey);
  const heavyKeys = heavy
    .filter(({ segments, parts }) => parts > 1 || bytesIn(segments) > mean * HEAVY)
    .map(({ key, segments, parts }) => {
      const records = recordsIn(segments);
      return { key: keyFromId(key), records, share: records / total, parts: Math.max(parts, 1) };
    });
  return { tasks, heavyKeys: heavyKeys.sort((a, b) => b.records - a.records) };
}

/** A partition's samples in merged order. Each stands for the bytes up to its segment's next. */
function samplesOf(segments: readonly Segment[], partition: number): Required<Chunk>[] {
  const samples = segments.flatMap(({ marks = [], end }, rank) =>
    marks.map((mark, n) => ({
      partition,
      key: mark.id.slice(0, mark.keyLength),
      bytes: (marks[n + 1]?.offset ?? end) - mark.offset,
      inside: { mark, rank },
    })),
  );
  return samples.sort(({ inside: { mark: a } }, { inside: { mark: b } }) =>
    a.id < b.id ? -1 : Number(a.id > b.id),
  );
}

/** Joins the samples of each key into one chunk, unless the key may be split. */
function joined(samples: readonly Chunk[], maySplit: (key: string) => boolean): Chunk[] {
  const chunks: Chunk[] = [];
  for (const sample of samples) {
    const last = chunks.at(-1);
    if (last?.key !== sample.key) chunks.push({ ...sample, inside: undefined });
    else if (maySplit(sample.key)) chunks.push({ ...sample });
    else last.bytes += sample.bytes;
  }
  return chunks;
}

/**
 * Divides the chunks, in order, among at most `count` bins of the smallest possible capacity. A
 * chunk that is larger than the capacity gets its own bin.
 */
function pack(chunks: readonly Chunk[], count: number): Chunk[][] {
  const fill = (level: number) => {
    const bins: Chunk[][] = [];
    let held = Infinity;
    for (const chunk of chunks) {
      if (held + chunk.bytes > level) held = 0;
      if (held === 0) bins.push([]);
      bins.at(-1)?.push(chunk);
      held += chunk.bytes;
    }
    return bins;
  };
  let low = 0;
  let high = totalOf(chunks, ({ bytes }) => bytes);
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fill(middle).length <= count) high = middle;
    else low = middle;
  }
  return fill(high);
}

interface Located {
  readonly from: Cut;
  readonly to: Cut;
  readonly segments: readonly Segment[];
  parts: number;
}

/** Goes through all partitions in order, and assigns each range of records to its task. */
function assignToTasks(
  shuffle: readonly (readonly Segment[])[],
  bins: readonly Chunk[][],
  heavy: ReadonlyMap<string, Located>,
) {
  const tasks = shuffle.map((): Piece[] => []);
  let task = 0;
  let partition = 0;
  let at = startOf(shuffle[0] ?? []);
  /** The heavy key that is being split at the current position, if any. */
  let open: Located | undefined;
  const walkTo = (to: Cut) => {
    const segments = between(shuffle[partition] ?? [], at, to);
    const part = open && {
      before: recordsIn(between(shuffle[partition] ?? [], open.from, at)),
      whole: open.segments,
    };
    if (segments.length > 0) tasks[task]?.push({ segments, part });
    if (segments.length > 0 && open) open.parts++;
    at = to;
  };
  const leaveKey = () => {
    if (open) walkTo(open.to);
    open = undefined;
  };
  const enterPartition = (wanted: number) => {
    for (; partition < wanted; at = startOf(shuffle[++partition] ?? []))
      walkTo(endOf(shuffle[partition] ?? []));
  };
  for (const { key, inside, partition: home } of bins.slice(1).flatMap(([first]) => first ?? [])) {
    const split = inside && heavy.get(key);
    if (open !== split) leaveKey();
    enterPartition(home);
    if (split && !open) walkTo(split.from);
    open = split;
    const segments = shuffle[home] ?? [];
    walkTo(inside ? beforeMark(segments, inside.mark, inside.rank) : beforeKey(segments, key));
    task++;
  }
  leaveKey();
  enterPartition(shuffle.length);
  return tasks;
}
