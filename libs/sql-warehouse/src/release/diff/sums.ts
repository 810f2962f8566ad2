/** How the sums of numeric columns moved. Sums of integers and decimals are exact, and never overflow. */
import type { Column, FileSet } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import { decimalText } from '@mw/partitioned-store/text';
import { isFloat, type Both, type ColumnPair, type When } from './columns.js';
import type { SumChange } from './result.js';
import type { DifferingRows } from './rows.js';

/** A floating-point sum has the sum of its terms' sizes, which bounds its error. */
type Sum =
  | { readonly units: bigint; readonly scale: number }
  | { readonly value: number; readonly size: number };

/** A wide decimal is added up in two halves, each far below the limit of 128 bits. */
const HALF = 10n ** 19n;

/** Adding the same doubles in another order moves their sum by less than this share of their size. */
const ROUNDING = 4 * Number.EPSILON;

/**
 * The sums that moved.
 * @param whole The two versions, if no file was skipped. Their totals are then given too.
 */
export async function findSumChanges(
  session: Session,
  { valueOf }: DifferingRows,
  pairs: readonly ColumnPair[],
  whole: Both<FileSet> | undefined,
): Promise<Map<ColumnPair, SumChange>> {
  const surplus = (when: When) =>
    addUp(
      session,
      `surplus where n ${when === 'after' ? '>' : '<'} 0`,
      pairs.map((pair) => ({ column: pair[when], sql: valueOf(when, pair[when]) })),
      'abs(n)',
    );
  const gone = await surplus('before');
  const came = await surplus('after');
  const moved = pairs.flatMap((pair, n) => {
    const change = differenceOf(gone[n] as Sum, came[n] as Sum);
    return change === undefined ? [] : { pair, change };
  });
  if (!whole) return new Map(moved.map(({ pair, change }) => [pair, { change }]));

  const totals = async (when: When) => {
    const terms = moved.map(({ pair }) => ({
      column: pair[when],
      sql: identifier(pair[when].name),
    }));
    return (await addUp(session, `(${scanSql(whole[when])})`, terms, '1')).map(textOf);
  };
  const before = await totals('before');
  const after = await totals('after');
  return new Map(
    moved.map(({ pair, change }, n) => [pair, { change, before: before[n], after: after[n] }]),
  );
}

async function addUp(
  session: Session,
  from: string,
  terms: readonly { readonly column: Column; readonly sql: string }[],
  copies: string,
): Promise<Sum[]> {
  if (terms.length === 0) return [];
  const parts = terms.map(({ column, sql }) => {
    if (isFloat(column)) {
      const term = `if(isfinite(${sql}), ${sql}::double * ${copies}, 0)`;
      return [`fsum(${term})`, `sum(abs(${term}))`];
    }
    const whole = scaleOf(column) === 0 ? sql : `replace(${sql}::varchar, '.', '')`;
    if (!isDecimal(column)) return ['0::hugeint', `sum(${whole}::hugeint * ${copies})`];
    return ['//', '%'].map((by) => `sum((${whole}::hugeint ${by} ${HALF}::hugeint) * ${copies})`);
  });
  const list = parts.map(
    (both, n) => `[${both.map((sql) => `coalesce(${sql}, 0)`).join()}] as s${n}`,
  );
  const row = await session.row<Record<string, [bigint, bigint] | [number, number]>>(
    `select ${list.join(', ')} from ${from}`,
  );
  return terms.map(({ column }, n) => {
    const [first = 0, second = 0] = row[`s${n}`] ?? [];
    return isFloat(column)
      ? { value: Number(first), size: Number(second) }
      : { units: BigInt(first) * HALF + BigInt(second), scale: scaleOf(column) };
  });
}

const isDecimal = ({ type }: Column) => typeof type === 'string' && type.startsWith('decimal');

const scaleOf = ({ type }: Column) =>
  typeof type === 'string' ? Number(/, ?(\d+)\)$/.exec(type)?.[1] ?? 0) : 0;

const floatText = (value: number) => String(Number(value.toPrecision(15)));

const textOf = (sum: Sum) =>
  'units' in sum ? decimalText(sum.units, sum.scale) : floatText(sum.value);

/** Undefined if they are equal. */
function differenceOf(before: Sum, after: Sum): string | undefined {
  if ('units' in before && 'units' in after) {
    const scale = Math.max(before.scale, after.scale);
    const unitsOf = (sum: typeof before) => sum.units * 10n ** BigInt(scale - sum.scale);
    const units = unitsOf(after) - unitsOf(before);
    return units === 0n ? undefined : decimalText(units, scale);
  }
  const valueOf = (sum: Sum) => ('units' in sum ? Number(textOf(sum)) : sum.value);
  const sizeOf = (sum: Sum) => ('units' in sum ? Math.abs(valueOf(sum)) : sum.size);
  const change = valueOf(after) - valueOf(before);
  const error = ROUNDING * Math.max(sizeOf(before), sizeOf(after));
  if (!Number.isFinite(error)) return change === 0 ? undefined : String(change);
  if (Math.abs(change) <= error) return undefined;
  // Digits below the error are noise: 0.3 - 0.1 is shown as 0.2.
  const digits = Math.floor(Math.log10(Math.abs(change) / error));
  return String(Number(change.toPrecision(Math.min(15, Math.max(1, digits)))));
}
