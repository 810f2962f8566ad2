import type { Decimal } from '@mw/mapreduce';

/** The columns of core.events that the jobs read. A file whose name starts with _ is no model. */
export interface Event {
  event_date: string;
  session_id: string;
  user_id: string | null;
  event_type: string;
  category_name: string;
  product_id: string | null;
  price: Decimal | null;
  country: string;
}
