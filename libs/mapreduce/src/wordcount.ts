import { count } from './aggregate/count.js';
import { defineJob, type Emit, type TextRow } from './job/job.js';

/** Splits on runs of white space, and keeps case and punctuation. */
export default defineJob({
  format: 'text',
  map: ({ line }: TextRow, emit: Emit<string, number>) => {
    for (const word of line.split(/\s+/)) if (word !== '') emit(word, 1);
  },
  aggregate: count(),
});
