/** Visitors arrive, some sign up, and users come back less and less. */
import { weighted, type Random } from '../random.js';
import { cancel, reviewPlan, type Customer, type Period, type Plan } from './subscriptions.js';
import { DAY } from './time.js';

/** Someone who has signed up. */
interface User extends Customer {
  /** The number that they had as a visitor. */
  readonly visitor: number;
  readonly country: string;
  readonly signedUpAt: number;
  /** The last day on which they may come. */
  readonly lastDay: number;
  lastSeen: number;
}

/** One sitting at one device. */
export interface Visit {
  readonly visitor: number;
  /** 0 for the visitor's first device. */
  readonly device: number;
  readonly start: number;
  readonly userId?: number;
  /** The events that it opens with, `STEP` seconds apart. */
  readonly steps: readonly string[];
  /** The plan that a step chose. */
  readonly plan?: Plan | undefined;
}

/** All that one day hands on to the next. */
export interface Population {
  visitors: number;
  readonly users: User[];
  /** The users who may still come, or still pay. */
  current: User[];
  /** For each day, the visitors who will come back then to sign up. */
  readonly undecided: Map<number, number[]>;
  readonly periods: Period[];
}

/** The seconds between a visit's steps. */
export const STEP = 60;

const EVENTS_PER_VISITOR = 20;
const SIGN_UP_SHARE = 0.4;
/** A user who has stopped coming cancels this many days later. */
const DAYS_TO_CANCEL = 20;

const drawCountry = weighted(
  ['US', 'DE', 'GB', 'IN', 'BR', 'FR', 'JP', 'PL'].map((code, n) => [code, 1 / (n + 1)] as const),
);

/** The population before the first day. */
export function emptyPopulation(): Population {
  return { visitors: 0, users: [], current: [], undecided: new Map(), periods: [] };
}

/** Moves the population on by one day, and returns that day's visits. */
export function liveDay(people: Population, day: number, events: number, random: Random): Visit[] {
  const visits: Visit[] = [];
  // Busiest at noon. A visit's steps end before midnight, though the rest of it may not.
  const drawStart = () =>
    day * DAY + Math.floor(((random.next() + random.next()) / 2) * (DAY - 5 * STEP));

  for (const user of people.current) {
    if (day === user.lastDay + DAYS_TO_CANCEL) cancel(user, day);
    if (day > user.lastDay || !random.chance(0.52)) continue;
    let change = reviewPlan(user, day, people.periods, random);
    do {
      const start = drawStart();
      const device = random.chance(0.1) ? 1 : 0;
      const steps = device === 1 ? ['page_viewed', 'logged_in'] : ['page_viewed'];
      if (change) steps.push(change);
      const plan = change ? user.period?.plan : undefined;
      visits.push({ visitor: user.visitor, device, start, userId: user.id, steps, plan });
      user.lastSeen = Math.max(user.lastSeen, start + (steps.length - 1) * STEP);
      change = undefined;
    } while (random.chance(0.2));
  }
  people.current = people.current.filter(({ lastDay }) => day < lastDay + DAYS_TO_CANCEL);

  const joining = people.undecided.get(day) ?? [];
  people.undecided.delete(day);
  for (let left = Math.round(events / EVENTS_PER_VISITOR); left > 0; left--) {
    const visitor = ++people.visitors;
    const willJoin = random.chance(SIGN_UP_SHARE);
    if (willJoin && random.chance(0.6)) {
      joining.push(visitor);
      continue;
    }
    visits.push({ visitor, device: 0, start: drawStart(), steps: ['page_viewed'] });
    if (!willJoin) continue;
    const later = day + 1 + Math.floor(40 * random.next() ** 4);
    const others = people.undecided.get(later) ?? [];
    others.push(visitor);
    people.undecided.set(later, others);
  }

  for (const visitor of joining) {
    const start = drawStart();
    const userId = signUp(people, visitor, start + STEP, random);
    visits.push({ visitor, device: 0, start, userId, steps: ['page_viewed', 'signed_up'] });
  }
  return visits;
}

function signUp(people: Population, visitor: number, time: number, random: Random): number {
  // A Pareto tail: half are gone within a week, and 1 in 230 stays for a year.
  const stay = Math.floor(10 * ((1 - random.next()) ** (-2 / 3) - 1));
  const user: User = {
    id: people.users.length + 1,
    visitor,
    country: drawCountry(random),
    signedUpAt: time,
    lastDay: Math.floor(time / DAY) + stay,
    lastSeen: time,
    period: undefined,
  };
  people.users.push(user);
  people.current.push(user);
  return user.id;
}
