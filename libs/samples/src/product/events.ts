/** Turns visits into lines of JSON, and decides when each is received. */
import { randomFrom, weighted, type Random } from '../random.js';
import { STEP, type Visit } from './people.js';
import { DAY } from './time.js';

/** One line of an event file. */
export interface Delivery {
  readonly receivedAt: number;
  readonly line: string;
}

/** A day's events are all received within this many days after it. */
export const DAYS_IN_TRANSIT = 5;

const LATE_SHARE = 0.01;
const REPEATED_SHARE = 0.01;
/** With `MAX_GAP`, this keeps a visit shorter than a day. */
const MAX_ACTIONS = 200;
const MAX_GAP = 300;

const PUBLIC_PAGES = ['/', '/pricing', '/features', '/blog', '/docs'];
const APP_PAGES = ['/app', '/app/projects', '/app/tasks', '/app/reports', '/app/settings'];

const drawCampaign = weighted([
  ['search_brand', 5],
  ['search_generic', 4],
  ['newsletter', 3],
  ['social', 3],
  ['podcast', 1],
  ['partner', 1],
]);

const drawAction = weighted([
  ['page_viewed', 55],
  ['task_completed', 30],
  ['project_created', 10],
  ['teammate_invited', 5],
]);

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
/** Real ids are in no order, so a file's least and greatest say nothing about what it holds. */
const prefix = (random: Random) => hex(random.int(0, 0xffffff), 6);

interface EventDay {
  readonly day: number;
  readonly visits: readonly Visit[];
  /** The number to make, unless the visits' steps alone are more. */
  readonly events: number;
  readonly random: Random;
  readonly format: (time: number) => string;
}

/** The deliveries of the events of one day's visits, in no order. */
export function deliveriesOf({ day, visits, events, random, format }: EventDay): Delivery[] {
  const actions = shareActions(visits, events, random);
  const deliveries: Delivery[] = [];
  let count = 0;
  visits.forEach((visit, index) => {
    const { visitor, device, steps } = visit;
    const anonymousId = `${prefix(randomFrom(visitor, device))}-${hex(visitor, 6)}${device}`;
    const knownFrom = Math.max(steps.indexOf('signed_up'), steps.indexOf('logged_in'));
    let time = visit.start;
    for (let n = 0; n < steps.length + (actions[index] ?? 0); n++) {
      if (n > 0) time += n < steps.length ? STEP : random.int(5, MAX_GAP);
      const userId = n >= knownFrom ? visit.userId : undefined;
      const isKnown = userId !== undefined;
      const name = steps[n] ?? (isKnown ? drawAction(random) : 'page_viewed');
      const url = `https://example.com${random.pick(isKnown ? APP_PAGES : PUBLIC_PAGES)}`;
      const isFromCampaign = n === 0 && random.chance(isKnown ? 0.15 : 0.6);
      const campaign = isFromCampaign ? `"${drawCampaign(random)}"` : 'null';
      const id = `${prefix(random)}-${hex(day, 4)}-${hex(count++, 5)}`;
      const head = `{"id":"${id}","anonymous_id":"${anonymousId}","user_id":${userId ?? 'null'},"ts":"${format(time)}"`;
      const tail = `"name":"${name}","url":"${url}","campaign":${campaign},"properties":${propertiesOf(name, visit)}}`;
      for (const receivedAt of receipts(time, random))
        deliveries.push({
          receivedAt,
          line: `${head},"received_at":"${format(receivedAt)}",${tail}`,
        });
    }
  });
  return deliveries;
}

/** For each visit, the number of events that follow its steps. */
function shareActions(visits: readonly Visit[], events: number, random: Random): Uint8Array {
  const actions = new Uint8Array(visits.length);
  const steps = visits.reduce((sum, visit) => sum + visit.steps.length, 0);
  for (let left = events - steps; left > 0; left--) {
    const index = random.int(0, visits.length - 1);
    actions[index] = Math.min(MAX_ACTIONS, (actions[index] ?? 0) + 1);
  }
  return actions;
}

function propertiesOf(name: string, { plan, device }: Visit): string {
  return plan && (name === 'subscribed' || name === 'plan_changed')
    ? `{"plan":"${plan.name}","price":"${plan.price}"}`
    : `{"device":"${device === 0 ? 'desktop' : 'phone'}"}`;
}

/** When an event arrives, and when it arrives again if it does. */
function receipts(time: number, random: Random): number[] {
  const first = time + (random.chance(LATE_SHARE) ? random.int(3600, 3 * DAY) : random.int(0, 5));
  return random.chance(REPEATED_SHARE) ? [first, first + random.int(1, 6 * 3600)] : [first];
}
