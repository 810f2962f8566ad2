import { generateAds } from './ads/generate.js';
import { generateClickstream } from './clickstream.js';
import { generateProduct } from './product/generate.js';
import { generateSparkify } from './sparkify.js';

const GENERATORS = new Map<string, (options: { output: string }) => Promise<unknown>>([
  ['ads', generateAds],
  ['clickstream', generateClickstream],
  ['product', generateProduct],
  ['sparkify', generateSparkify],
]);

/** Writes the default sample data of a template into a folder. */
export async function writeSample(template: string, output: string): Promise<void> {
  const generate = GENERATORS.get(template);
  if (!generate) throw new RangeError(`no sample data for the template ${template}`);
  await generate({ output });
}
