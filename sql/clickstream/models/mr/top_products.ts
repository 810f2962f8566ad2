import { count, defineJob, distinct, mean, sum, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

interface View {
  price: Event['price'];
  session: string;
}

export default defineJob({
  description: 'One row per product. In a log of views, revenue is the value viewed, not sales.',
  input: 'core.events',
  columns: ['product_id', 'price', 'session_id'],
  map: (event: Event, emit: Emit<string, View>) => {
    if (event.product_id !== null)
      emit(event.product_id, { price: event.price, session: event.session_id });
  },
  aggregate: {
    view_count: count(),
    unique_sessions: distinct((view: View) => view.session),
    avg_price: mean((view: View) => view.price, { places: 2 }),
    total_revenue: sum((view: View) => view.price),
  },
  output: {
    product_id: 'text',
    view_count: 'integer',
    unique_sessions: 'integer',
    avg_price: 'decimal(18,2)',
    total_revenue: 'decimal(38,2)',
  },
  grain: ['product_id'],
  twin: `
    select product_id, count(*) as view_count, count(distinct session_id) as unique_sessions,
      ratio(sum(price), count(price), 2) as avg_price, sum(price) as total_revenue
    from core.events
    where product_id is not null
    group by product_id`,
});
