import { count, defineJob, max, mean, min, sum, type Emit } from '@mw/mapreduce';
import type { Event } from './_event.js';

export default defineJob({
  description: 'One row per category. In a log of views, revenue is the value viewed, not sales.',
  input: 'core.events',
  columns: ['category_name', 'price'],
  map: (event: Event, emit: Emit<string, Event['price']>) => emit(event.category_name, event.price),
  aggregate: {
    total_revenue: sum(),
    event_count: count(),
    avg_price: mean({ places: 2 }),
    min_price: min(),
    max_price: max(),
  },
  output: {
    category_name: 'text',
    total_revenue: 'decimal(38,2)',
    event_count: 'integer',
    avg_price: 'decimal(18,2)',
    min_price: 'decimal(18,2)',
    max_price: 'decimal(18,2)',
  },
  grain: ['category_name'],
  twin: `
    select category_name, sum(price) as total_revenue, count(*) as event_count,
      ratio(sum(price), count(price), 2) as avg_price, min(price) as min_price, max(price) as max_price
    from core.events
    group by category_name`,
});
