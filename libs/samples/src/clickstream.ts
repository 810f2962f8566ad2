/** A made-up clothing shop's click log, with the columns of the UCI data set 553. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { randomFrom, weighted, type Random } from './random.js';

/** What to generate. Equal options give equal bytes. */
export interface ClickstreamOptions {
  /** The folder to write into. */
  readonly output: string;
  /** From 2026-03-01. The default is 45. */
  readonly days?: number;
  /** About this many a day. The default is 150. */
  readonly sessions?: number;
  readonly seed?: number;
}

const HEADER =
  'year;month;day;order;country;session ID;page 1 (main category);page 2 (clothing model);' +
  'colour;location;model photography;price;price 2;page';

/** Each category's products, from the most viewed down. Eighteen fit on a page. */
function catalogue(random: Random) {
  return ['A', 'B', 'C', 'P'].map((letter, index) => {
    const products = Array.from({ length: random.int(35, 80) }, (_, rank) => {
      const price = random.int(18, 82);
      const look = [random.int(1, 14), (rank % 6) + 1, random.int(1, 2)];
      const fields = [
        index + 1,
        `${letter}${rank + 1}`,
        ...look,
        price,
        price > 45 ? 1 : 2,
        Math.floor(rank / 18) + 1,
      ];
      return [fields.join(';'), 1 / (rank + 8)] as const;
    });
    return weighted(products);
  });
}

/** Writes one file a day, and returns the number of rows. */
export async function generateClickstream(options: ClickstreamOptions): Promise<number> {
  const { output, days = 45, sessions = 150, seed = 42 } = options;
  const random = randomFrom(seed);
  const categories = catalogue(random);
  const country = weighted(
    Array.from({ length: 47 }, (_, n) => [((n + 28) % 47) + 1, 1 / (n + 1) ** 2] as const),
  );
  await mkdir(output, { recursive: true });

  let session = 0;
  let rows = 0;
  for (let offset = 0; offset < days; offset++) {
    const date = new Date(Date.UTC(2026, 2, 1 + offset));
    const day = `${date.getUTCFullYear()};${date.getUTCMonth() + 1};${date.getUTCDate()}`;
    const weekend = date.getUTCDay() % 6 === 0;
    const lines = [HEADER];
    for (let left = sessions * random.between(0.85, 1.15) * (weekend ? 0.7 : 1); left > 0; left--) {
      const visitor = `${country(random)};${++session}`;
      let category = random.pick(categories);
      for (let order = 1; order === 1 || random.chance(0.85); order++) {
        if (random.chance(0.25)) category = random.pick(categories);
        lines.push(`${day};${order};${visitor};${category(random)}`);
      }
    }
    await writeFile(
      join(output, `clicks-${date.toISOString().slice(0, 10)}.csv`),
      `${lines.join('\n')}\n`,
    );
    rows += lines.length - 1;
  }
  return rows;
}
