/** Who pays for which plan, and when that changes. */
import { weighted, type Random } from '../random.js';

/** A paid plan, with its price for a month. */
export interface Plan {
  readonly name: string;
  readonly price: string;
}

/** The days on which a user had one plan. It ends on the day that the next may start. */
export interface Period {
  readonly userId: number;
  readonly plan: Plan;
  readonly started: number;
  ended?: number;
}

/** A user, as billing knows them. */
export interface Customer {
  readonly id: number;
  /** The period that has not ended. */
  period?: Period | undefined;
}

const drawPlan = weighted<Plan>([
  [{ name: 'starter', price: '9.99' }, 6],
  [{ name: 'team', price: '29.00' }, 3],
  [{ name: 'business', price: '79.00' }, 1],
]);

/** Ends the customer's period, if they have one. */
export function cancel(customer: Customer, day: number): void {
  if (customer.period) customer.period.ended = day;
  customer.period = undefined;
}

/**
 * Now and then changes an active customer's plan, and returns the name of that event.
 *
 * @param periods All periods so far. A new one is added to it.
 */
export function reviewPlan(
  customer: Customer,
  day: number,
  periods: Period[],
  random: Random,
): string | undefined {
  const current = customer.period?.plan;
  if (current && random.chance(0.01)) {
    cancel(customer, day);
    return 'cancelled';
  }
  if (!random.chance(current ? 0.02 : 0.012)) return undefined;
  const plan = drawPlan(random);
  if (plan === current) return undefined;
  cancel(customer, day);
  customer.period = { userId: customer.id, plan, started: day };
  periods.push(customer.period);
  return current ? 'plan_changed' : 'subscribed';
}
