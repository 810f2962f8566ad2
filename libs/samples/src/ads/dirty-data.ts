/** Adds the faults of real logs (duplicates, broken timestamps), and counts each one exactly. */
import type { Random } from '../random.js';

/** What the warehouse should do with a fact table's rows. `rows` is the sum of the next four. */
export interface FactCounts {
  rows: number;
  kept: number;
  /** Broken timestamps. */
  rejected: number;
  /** Repeats, and restated costs. */
  duplicate: number;
  invalid: number;
  /** Of the duplicates, those that were logged under the next day. */
  repeatedNextDay: number;
  /** Timestamps written with an offset or as an epoch. */
  otherTimestamps: number;
  /** Kept rows whose ad, or whose slot, has no dimension row. */
  unknownAd: number;
  unknownSlot: number;
}

export function zeroCounts(): FactCounts {
  const outcomes = { rows: 0, kept: 0, rejected: 0, duplicate: 0, invalid: 0 };
  return { ...outcomes, repeatedNextDay: 0, otherTimestamps: 0, unknownAd: 0, unknownSlot: 0 };
}

/** One event or conversion. Its line is `id,time,dt,rest`. */
export interface Fact {
  readonly id: string;
  /** Local time in the warehouse's zone, as seconds since 1970 with no offset applied. */
  readonly second: number;
  readonly rest: string;
  readonly valid: boolean;
  readonly unknownAd: boolean;
  readonly unknownSlot: boolean;
}

/** Asia/Shanghai, which has no summer time. */
const ZONE_SECONDS = 8 * 3600;
const BROKEN = ['', 'not a time', '2026-13-45 25:61:00'];

const iso = (second: number) => new Date(second * 1000).toISOString().slice(0, 19);

/** Writes one kind of fact, a day at a time. Some duplicates are written under the next day. */
export function factLog(dirt: boolean) {
  const counts = zeroCounts();
  let carried: ((dt: string) => string)[] = [];
  let lastSecond = NaN;
  let lastText = '';
  const local = (second: number) => {
    if (second !== lastSecond) {
      lastSecond = second;
      lastText = iso(second).replace('T', ' ');
    }
    return lastText;
  };

  function openDay(dt: string, isLast: boolean, random: Random, write: (line: string) => void) {
    const add = (line: string) => {
      counts.rows++;
      write(line);
    };
    for (const line of carried) add(line(dt));
    carried = [];

    return ({ id, second, rest, valid, unknownAd, unknownSlot }: Fact) => {
      // One random number picks at most one fault, so faults never overlap and the counts are
      // exact.
      const draw = dirt ? random.next() : 1;
      let time = local(second);
      if (draw < 0.001) {
        counts.rejected++;
        return add(`${id},${random.pick(BROKEN)},${dt},${rest}`);
      }
      if (draw < 0.011) {
        const epoch = second - ZONE_SECONDS;
        // An epoch has 10 digits only from 2001 to 2286.
        const epochs = String(epoch).length === 10 && epoch > 0 ? [`${epoch}`, `${epoch}000`] : [];
        time = random.pick([`${iso(second)}+08:00`, `${iso(epoch)}Z`, ...epochs]);
        counts.otherTimestamps++;
      }
      const line = (day: string) => `${id},${time},${day},${rest}`;
      add(line(dt));
      counts[valid ? 'kept' : 'invalid']++;
      if (valid && unknownAd) counts.unknownAd++;
      if (valid && unknownSlot) counts.unknownSlot++;
      if (draw < 0.011 || draw >= 0.016) return;
      counts.duplicate++;
      if (isLast || !random.chance(0.1)) return add(line(dt));
      counts.repeatedNextDay++;
      carried.push(line);
    };
  }
  return { counts, openDay };
}
