/** Looks at each file's bytes once, to learn what it is. */
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { encodingOf, readBytes, type FileRef } from './bytes.js';
import type { ContentId } from './ledger.js';

export interface Surveyed extends FileRef, ContentId {
  readonly stamp: string;
  /** Hashes of its first bytes, at each size that a loaded file had. */
  readonly prefixes: readonly string[];
  /** Known only once its bytes were read: UTF-8, with no padding beside a quote. */
  readonly plain?: boolean;
  /** Whether there is a space below the first line. If not, no cell needs trimming. */
  readonly spaced?: boolean;
}

const LEAD_BYTES = 512;

/** File times tick coarsely, so a write just after we looked could leave them as they were. */
const CLOCK_TICK_MS = 20;

/**
 * Padding inside quotes is kept and padding outside them is not, and DuckDB can't tell which it
 * read. Doubled quotes are text. A false alarm costs only time.
 */
const PADDED_QUOTE = /[^\w"]" |[^\w"] "(?!")| "[^\w"]|[^"]" +[,;|\t\r\n]/;

/** The change time is there because a copy or an unzip can set the modification time back. */
export function stampOf({ location }: FileRef): string {
  const { size, mtimeMs, ctimeMs, ino } = statSync(location);
  return [size, mtimeMs, ctimeMs, ino].join(':');
}

/** @param earlier Loaded contents that this file may be a longer form of. */
export async function surveyFile(
  file: FileRef,
  earlier: readonly ContentId[],
  signal?: AbortSignal,
): Promise<Surveyed> {
  if (Math.abs(Date.now() - statSync(file.location).ctimeMs) < CLOCK_TICK_MS)
    await sleep(CLOCK_TICK_MS);
  const stamp = stampOf(file);
  const hash = createHash('sha256');
  const prefixes: string[] = [];
  let [size, plain, spaced, tail] = [0, true, false, ''];
  let lead: string | undefined;
  let cuts: number[] = [];

  for await (const chunk of readBytes(file)) {
    signal?.throwIfAborted();
    if (size === 0) {
      const first = leadOf(chunk);
      const related = earlier.filter((each) => !first || !each.lead || each.lead === first);
      cuts = [...new Set(related.map((each) => each.size))].sort((a, b) => b - a);
      [lead, plain] = [first, encodingOf(chunk) === 'utf-8'];
    }
    let done = 0;
    for (let cut = cuts.at(-1); cut !== undefined && cut < size + chunk.length; cut = cuts.at(-1)) {
      hash.update(chunk.subarray(done, cut - size));
      prefixes.push(hash.copy().digest('hex'));
      done = cut - size;
      cuts.pop();
    }
    hash.update(chunk.subarray(done));
    spaced ||= chunk.includes(
      ' ',
      size === 0
        ? Math.max(
            0,
            chunk
              .subarray(0, 65_536)
              .toString('latin1')
              .search(/[\r\n]/),
          )
        : 0,
    );
    size += chunk.length;
    if (plain && (tail.includes('"') || chunk.includes('"'))) {
      plain = !PADDED_QUOTE.test(tail + chunk.toString('latin1'));
    }
    tail = chunk.toString('latin1', Math.max(0, chunk.length - 8));
  }
  plain &&= !PADDED_QUOTE.test(`${tail}\n`);
  return { ...file, stamp, size, sha256: hash.digest('hex'), lead, prefixes, plain, spaced };
}

function leadOf(start: Buffer): string | undefined {
  if (start.length < LEAD_BYTES) return undefined;
  return createHash('sha256').update(start.subarray(0, LEAD_BYTES)).digest('hex').slice(0, 8);
}
