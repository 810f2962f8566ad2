/** When the clocks go back, an hour of wall-clock times comes twice. Sorted rows tell which is which. */
import type { Session } from '@mw/partitioned-store/duckdb';
import { castText, type Spelling } from './cast.js';
import { MAX_CLOCK_SHIFT } from './temporal.js';

/** A file's rows whose time came twice, counted from 0. */
export interface RepeatedRows {
  /** Those that mean the first instant, with that instant in microseconds. */
  readonly earlier: readonly (readonly [row: number, instant: string])[];
  /** Those that could mean either. */
  readonly open: readonly number[];
}

interface Repeat {
  readonly row: number;
  readonly earlier: string;
  /** From the row before, if that is of the same repeated hour. */
  readonly step: number | null;
}

type Steps = Record<'up' | 'down' | 'shortUp' | 'shortDown' | 'ties', number>;

/** @param texts A query of one file's column, with `row` and `text`. */
export async function findRepeatedRows(
  session: Session,
  texts: string,
  spelling: Spelling,
): Promise<RepeatedRows | undefined> {
  const instant = (repeated: 'earlier' | 'later') =>
    `epoch_us(${castText('text', 'timestamp', { ...spelling, repeated }, session.timezone)})`;
  await session.define(
    'table',
    'times',
    `select *, later - lag(later) over rows_before as step,
       twice and coalesce(lag(twice) over rows_before and abs(step) < ${MAX_CLOCK_SHIFT}, false) as within
     from (select row, ${instant('earlier')} as earlier, ${instant('later')} as later,
       earlier <> later as twice from (${texts}))
     where later is not null window rows_before as (order by row)`,
  );
  const repeats = await session.rows<Repeat>(
    `select row::double as row, earlier::varchar as earlier, if(within, step, null)::double as step
     from times where twice order by row`,
  );
  const count = (test: string) => `count(*) filter (${test})::double`;
  const steps = await session.row<Steps>(
    `select ${count('step > 0')} as up, ${count(`step between 1 and ${MAX_CLOCK_SHIFT}`)} as "shortUp",
       ${count('step < 0')} as down, ${count(`-step between 1 and ${MAX_CLOCK_SHIFT}`)} as "shortDown",
       ${count('step = 0')} as ties
     from times where not within`,
  );
  await session.run('drop table times');
  return repeats.length > 0 ? splitHours(repeats, steps) : undefined;
}

/** 1 or -1 for times that rise or fall, apart from long jumps to the start of another series. */
function directionOf({ up, down, shortUp, shortDown }: Steps, repeats: readonly Repeat[]): number {
  if (up + down === 0) {
    // With only repeated times to go by, all steps but the one turn must agree.
    const sum = repeats.reduce((total, { step }) => total + Math.sign(step ?? 0), 0);
    return repeats.filter(({ step }) => step).length > 2 ? Math.sign(sum) : 0;
  }
  if (up > 0 && shortDown === 0 && up >= 2 * down) return 1;
  return down > 0 && shortUp === 0 && down >= 2 * up ? -1 : 0;
}

/** Splits each run of repeated times at the one row where the clock goes against the file's order. */
function splitHours(repeats: readonly Repeat[], steps: Steps): RepeatedRows {
  const direction = directionOf(steps, repeats);
  const runs: Repeat[][] = [];
  for (const repeat of repeats) {
    if (repeat.step === null) runs.push([]);
    runs.at(-1)?.push(repeat);
  }
  const earlier: [number, string][] = [];
  const open: number[] = [];
  for (const run of runs) {
    const back = run.filter(({ step }) => step !== null && step * direction < 0);
    // An equal time is a turn only in a file where no other two are equal.
    const ties = steps.ties === 0 ? run.filter(({ step }) => step === 0) : [];
    const [turn, another] = back.length > 0 ? back : ties;
    for (const { row, earlier: instant } of run) {
      if (!turn || another || direction === 0) open.push(row);
      else if (direction > 0 ? row < turn.row : row >= turn.row) earlier.push([row, instant]);
    }
  }
  return { earlier, open };
}

/** Gives some rows of the work table their earlier instant. Their numbers count from `firstRowId`. */
export async function moveToEarlier(
  session: Session,
  field: number,
  earlier: RepeatedRows['earlier'],
  firstRowId: bigint,
): Promise<void> {
  if (earlier.length === 0) return;
  await session.run(`update typed set v${field} = make_timestamptz(instant)
    from (values ${earlier.map((pair) => `(${pair.join(', ')})`).join(', ')}) as moved(n, instant)
    where typed.rowid = ${firstRowId} + n`);
}
