/** Text to numbers, in SQL. DuckDB's own casts round `1.7` to 2 and read `0x1F`; these give NULL. */
import { literal, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { scaleOf, storedType, type SourceType } from '../../source/column-type.js';

/** The decimal mark. Until it is known, a point is one and a comma is refused. */
export type DecimalMark = '.' | ',' | undefined;

const SPACES = " '\u00a0\u202f\u2019";

/** East Asian keyboards have digits and signs of their own. */
export const halfWidth = (text: string): string =>
  `translate(${text}, '０１２３４５６７８９．，－', '0123456789.,-')`;

/** A number in any spelling that `mark` allows, as `-1234.5` or `1.2e3`, or else NULL. */
export function plainNumber(written: string, mark: DecimalMark): string {
  const text = halfWidth(written);
  const point = mark === ',' ? ',' : '\\.';
  const group = SPACES + (mark === ',' ? '.' : mark === '.' ? ',' : '');
  const whole = `(\\d+|[1-9]\\d{0,2}([${group}]\\d{3})+)`;
  const size = `(${whole}(${point}\\d*)?|${point}\\d+)`;
  const signed = `[+\\-\u2212]?${size}([eE][+-]?\\d{1,3})?`;
  // `translate` drops the characters that it has no replacement for.
  const plain = (ending: string) =>
    `translate(${text}, ${literal(`\u2212${mark === ',' ? ',' : '.'}${group}${ending}`)}, '-.')`;
  // Accountants write a negative number in brackets, or with its sign behind it.
  return `case when regexp_full_match(${text}, ${literal(signed)}) then ${plain('')}
    when regexp_full_match(${text}, ${literal(`\\(${size}\\)|${size}-`)}) then '-' || ${plain('()-')} end`;
}

/** A text without `unit`, which may stand before or after its number: `-$4`, `$-4`, `(4 €)`. */
export function withoutUnit(text: string, unit: string): string {
  const spaced = `[ \u00a0\u202f]*${unit.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}[ \u00a0\u202f]*`;
  const pattern = `^([(+\\-\u2212]?)${spaced}|${spaced}([)-]?)$`;
  return `regexp_replace(${text}, ${literal(pattern)}, '\\1\\2')`;
}

/** Whether a text is like `007`. The comparison spares most cells the regular expression. */
export const hasLeadingZero = (text: string): string =>
  `if(${text} < '1', regexp_matches(${text}, '^[+-]?0\\d'), false)`;

/** Whether a text is like `1.500`, whose point may mark thousands or decimals. */
export const mayBeThousands = (text: string): string =>
  `if(contains(${text}, '.'), regexp_full_match(${text}, '[(+\\-\u2212]?[1-9]\\d{0,2}\\.\\d{3}[)-]?'), false)`;

/** How many decimal places a plain number needs. Zero or less means that it is whole. */
export function placesNeeded(plain: string): string {
  const digits = `regexp_extract(${plain}, '^[^eE]*')`;
  return `strlen(split_part(${digits}, '.', 2))
    - coalesce(try_cast(regexp_extract(${plain}, '[eE](.*)', 1) as integer), 0)
    - strlen(regexp_extract(replace(${digits}, '.', ''), '0*$'))`;
}

/**
 * The exact value of any spelling. Only what the quick test turned down gets here.
 * @param exponent A power of ten to multiply it by.
 */
export function parseNumber(
  text: string,
  type: SourceType,
  mark: DecimalMark,
  exponent = 0,
): string {
  const plain = `(${plainNumber(text, mark)})${exponent === 0 ? '' : ` || 'e${exponent}'`}`;
  const target = sqlType(storedType(type));
  const exact = type === 'integer' ? 'try_cast(n as decimal(38, 0))' : 'n';
  const fits =
    type === 'double'
      ? 'isfinite(try_cast(n as double))'
      : `${placesNeeded('n')} <= ${scaleOf(type)} or not regexp_matches(n, '^[^eE]*[1-9]')`;
  // The lambda names the plain text, so that it is worked out once.
  return `list_transform([${plain}],
    lambda n: case when ${fits} then try_cast(${exact} as ${target}) end)[1]`;
}

/** DuckDB's cast, and cheap tests, any of which shows that it lost nothing: the value prints as the text did. */
export function quickNumber(text: string, type: SourceType, mark: DecimalMark) {
  const pointed = mark === ',' ? `translate(${text}, ',.', '.!')` : text;
  return {
    guess: `try_cast(${pointed} as ${sqlType(storedType(type))})`,
    holds: (guess: string) => {
      if (type === 'double') return [`isfinite(${guess}) and not contains(${text}, '_')`];
      // pandas writes a whole number with `.0` in any column that has a gap.
      if (type === 'integer')
        return [`strlen(${text}) = 1`, `${guess}::varchar = ${text}`, `${guess} || '.0' = ${text}`];
      return [`starts_with(${guess}::varchar, ${pointed})`];
    },
  };
}

/** Whether a text can be a number only with `mark` as its decimal mark. `1,234` proves neither. */
export function provesMark(text: string, mark: '.' | ','): string {
  const other = mark === '.' ? ',' : '.';
  return `(${plainNumber(text, mark)}) is not null and (${plainNumber(text, other)}) is null`;
}
