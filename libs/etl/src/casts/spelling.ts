/** Works out from a whole file how it writes numbers and dates. One telling value settles it. */
import type { Session } from '@mw/partitioned-store/duckdb';
import type { Spelling } from './cast.js';
import { provesMark, type DecimalMark } from './number.js';
import { fitsFormats, outline, readingOf } from './temporal.js';

/** A column has few outlines. Past this many it holds something other than dates. */
const MAX_OUTLINES = 200;

/**
 * The decimal mark of each query's texts (a column named `text`). A column that proves no mark
 * takes the one that its neighbours agree on, or else `declared`.
 */
export async function learnMarks(
  session: Session,
  columns: readonly string[],
  declared: DecimalMark,
): Promise<DecimalMark[]> {
  const proven: ('.' | ',')[][] = [];
  for (const texts of columns) {
    const { point, comma } = await session.row<{ point: boolean | null; comma: boolean | null }>(
      `select bool_or(${provesMark('text', '.')}) as point, bool_or(${provesMark('text', ',')}) as comma
       from (select distinct text from (${texts}) where contains(text, '.') or contains(text, ','))`,
    );
    proven.push([...(point ? ['.' as const] : []), ...(comma ? [',' as const] : [])]);
  }
  const sole = (marks: readonly ('.' | ',')[]) =>
    new Set(marks).size === 1 ? marks[0] : undefined;
  const shared = sole(proven.flat());
  return proven.map((marks) =>
    marks.length === 0 ? (declared ?? shared) : (sole(marks) ?? declared),
  );
}

/** What a column's dates show of their spelling. */
export interface DateEvidence extends Spelling {
  readonly formats: readonly string[];
  /** The two readings of dates whose order of day and month nothing settles. */
  readonly open?: readonly [string, string];
}

/** The patterns that read a query's texts. A declared order of day and month is never overruled. */
export async function learnFormats(
  session: Session,
  texts: string,
  declared: string | undefined,
): Promise<DateEvidence> {
  const outlines = await session.rows<{ shape: string }>(
    `select ${outline('text')} as shape from (${texts}) where text is not null and strlen(text) < 60
     group by 1 order by count(*) desc, 1 limit ${MAX_OUTLINES}`,
  );
  const readings = outlines.flatMap(({ shape }) => readingOf(shape) ?? []);
  const monthFirstDeclared = /%-?m.*%-?d.*%[Yy]/.test(declared ?? '');
  const fixed = readings
    .filter(({ dayFirst, monthFirst }) => dayFirst === monthFirst)
    .map(({ dayFirst }) => dayFirst)
    .filter((format) => !(monthFirstDeclared && /^%d.*%m/.test(format)));
  const twoWay = readings.filter(({ dayFirst, monthFirst }) => dayFirst !== monthFirst);
  const dayFirst = twoWay.map((reading) => reading.dayFirst);
  const monthFirst = twoWay.map((reading) => reading.monthFirst);
  const settled = (chosen: readonly string[]) => ({
    formats: [...new Set([...(declared ? [declared] : []), ...chosen, ...fixed])],
  });

  const [sample] = twoWay;
  if (!sample) return settled([]);
  if (monthFirstDeclared) return settled(monthFirst);
  if (/%-?d.*%-?m.*%[Yy]/.test(declared ?? '')) return settled(dayFirst);
  const { day, month } = await session.row<{ day: boolean; month: boolean }>(
    `select bool_or(d and not m) as day, bool_or(m and not d) as month
     from (select ${fitsFormats('text', dayFirst)} as d, ${fitsFormats('text', monthFirst)} as m
       from (select distinct text from (${texts})))`,
  );
  if (day !== month) return settled(day ? dayFirst : monthFirst);
  return { ...settled([]), open: [sample.dayFirst, sample.monthFirst] };
}
