/** Chooses a column's type from all of its values. A type is chosen only if it loses nothing. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { castText, meansNoValue } from '../casts/cast.js';
import { halfWidth, placesNeeded, plainNumber, type DecimalMark } from '../casts/number.js';
import { learnFormats } from '../casts/spelling.js';
import type { SourceType } from '../source-type.js';

/** One column of one file. */
export interface Sample {
  readonly path: string;
  /** A query of its distinct values, as `text`. */
  readonly texts: string;
  readonly mark: DecimalMark;
}

export interface Inferred {
  readonly type: SourceType;
  readonly format?: string;
  /** What a person should know of the choice. */
  readonly note?: string;
}

/** Whole digits to spare in a decimal, and the least places, so that later files still fit. */
const SPARE_DIGITS = 4;
const MIN_SCALE = 2;

const valuesOf = (texts: string) =>
  `select ${halfWidth('trim(text)')} as text from (${texts}) where not ${meansNoValue('text')}`;

export async function inferType(
  session: Session,
  name: string,
  samples: readonly Sample[],
  format: string | undefined,
): Promise<Inferred> {
  const all = samples.map(({ texts }) => valuesOf(texts)).join(' union all ');
  const kinds = await session.row<{ flags: boolean | null; numbers: boolean; digits: boolean }>(
    `select bool_and(lower(text) in ('true', 'false', 'yes', 'no')) as flags,
       bool_and(regexp_full_match(text, '[(+\\-\u2212]?[\\d.,][\\d.,'' \u00a0\u202f\u2019]*([eE][+-]?\\d+|[)-])?')) as numbers,
       bool_and(regexp_matches(text, '\\d')) as digits
     from (${all})`,
  );
  if (kinds.flags === null) return { type: 'text' };
  if (kinds.flags) return { type: 'boolean' };
  const temporal = kinds.digits ? await inferTemporal(session, name, all, format) : undefined;
  if (temporal) return temporal;
  if (format !== undefined) {
    throw new MwError('BAD_FORMAT', `some values of ${name} do not fit the format ${format}`);
  }
  return (
    (kinds.numbers ? await inferNumber(session, name, samples) : undefined) ??
    nearlyNumbers(session, all)
  );
}

async function inferNumber(session: Session, name: string, samples: readonly Sample[]) {
  const plain = samples.map(
    ({ texts, mark }) => `select text, ${plainNumber('text', mark)} as n from (${valuesOf(texts)})`,
  );
  const facts = await session.row<{
    odd: string | null;
    open: string | null;
    code: string | null;
    whole: number;
    places: number;
    exponent: boolean;
    needed: number;
    largest: number;
    smallest: number;
    fits: boolean;
  }>(
    `select min(text) filter (n is null and not regexp_full_match(text, '[+-]?[1-9]\\d{0,2},\\d{3}')) as odd,
       min(text) filter (n is null) as open,
       min(text) filter (regexp_matches(text, '^(0\\d|\\+\\d+$|\\(\\d+\\)$|\\d+-$|\\d+( \\d{3})+$|\\d+[eE]\\d+$)')) as code,
       max(strlen(regexp_extract(n, '\\d*', 0)) + strlen(regexp_extract(n, '^[+-](\\d*)', 1)))::integer as whole,
       max(strlen(regexp_extract(n, '\\.(\\d*)', 1)))::integer as places,
       bool_or(regexp_matches(n, '[eE]')) as exponent,
       max(${placesNeeded('n')})::integer as needed,
       max(abs(try_cast(n as double))) as largest, min(try_cast(n as double)) as smallest,
       bool_and(try_cast(n as bigint) is not null) as fits
     from (${plain.join(' union all ')})`,
  );
  const text = (note: string): Inferred => ({ type: 'text', note });
  if (facts.odd !== null) return undefined;
  if (facts.code !== null) return text(`${facts.code} is a code, which a number would change`);
  if (facts.open !== null) {
    throw new MwError(
      'AMBIGUOUS',
      `in the column ${name}, the comma of ${facts.open} may mark thousands or decimals`,
      {
        file: samples[0]?.path,
        hint: 'Say which mark is the decimal one: --decimal . or --decimal ,',
      },
    );
  }
  const places = facts.exponent ? Math.max(0, facts.needed) : facts.places;
  const whole = facts.exponent
    ? Math.max(1, Math.floor(Math.log10(facts.largest)) + 1)
    : facts.whole;
  if (facts.exponent && (whole > 18 || places > 18)) {
    const exact = facts.whole + facts.places <= 17 && Number.isFinite(facts.largest);
    return exact ? { type: 'double' as const } : text('too many digits for a double');
  }
  const serials =
    /(^|_)(date|day|dt|at|time)$/.test(name) && facts.smallest > 25_000 && facts.largest < 60_000;
  const note = serials
    ? `if these are a spreadsheet's dates, add --date-format ${name}=excel`
    : undefined;
  // pandas writes whole numbers as 12.0. Two places, as in 12.00, are more likely money.
  if (places === 0 || (places === 1 && facts.needed <= 0)) {
    return facts.fits ? { type: 'integer' as const, note } : text('too long for 64 bits');
  }
  const scale = Math.max(places, MIN_SCALE);
  if (whole + scale > 38) return text('over 38 digits');
  const precision = whole + scale + SPARE_DIGITS <= 18 ? 18 : 38;
  return { type: `decimal(${precision},${scale})`, note } satisfies Inferred;
}

/** Says why a column of what look like numbers stays text. */
async function nearlyNumbers(session: Session, texts: string): Promise<Inferred> {
  const amount = `regexp_full_match(text, '[\\p{Sc}%(+-]* ?\\d[\\d., ]*[\\p{Sc}%)]*')`;
  const { share, odd } = await session.row<{ share: number; odd: string | null }>(
    `select avg(${amount}::int) as share, min(text) filter (not regexp_full_match(text, '[+-]?[\\d.,]+')) as odd from (${texts})`,
  );
  return share > 0.5 && odd !== null
    ? { type: 'text', note: `${odd.slice(0, 30)} is not a plain number` }
    : { type: 'text' };
}

async function inferTemporal(session: Session, name: string, texts: string, declared?: string) {
  const { formats, open } = await learnFormats(session, texts, declared);
  const misfits = async (type: SourceType, patterns: readonly string[]) => {
    const value = castText('text', type, { formats: patterns }, session.timezone);
    return (
      (await session.rows(`select 1 from (${texts}) where (${value}) is null limit 1`)).length > 0
    );
  };
  const refuse = (sample: string, choices: readonly string[]) =>
    new MwError('AMBIGUOUS', `in the column ${name}, ${sample} can be read as more than one date`, {
      hint: `Say which: ${choices.map((format) => `--date-format '${name}=${format}'`).join(' or ')}`,
    });

  const { sample, timed, shortYears } = await session.row<{
    sample: string;
    timed: boolean;
    shortYears: boolean;
  }>(
    `select min(text) as sample, bool_or(contains(text, ':')) as timed,
       bool_and(regexp_full_match(text, '\\d\\d?/\\d\\d?/\\d\\d( .*)?')) as "shortYears" from (${texts})`,
  );
  if (shortYears && declared === undefined) throw refuse(sample, ['%d/%m/%y', '%m/%d/%y']);
  if (open) {
    const { dated } = await session.row<{ dated: boolean }>(
      `select bool_and(regexp_matches(text, '^\\d+[/.-]\\d+[/.-]\\d+')) as dated from (${texts})`,
    );
    if (dated) throw refuse(sample, open);
  }
  const fractional = declared === 'excel' && (await misfits('date', formats));
  const type = timed || fractional || /%[HI]|^epoch/.test(declared ?? '') ? 'timestamp' : 'date';
  if (!(await misfits(type, [])) && declared === undefined) return { type } as const;
  if (formats.length === 0 || (await misfits(type, formats))) return undefined;
  return { type, format: formats[0] } as const;
}
