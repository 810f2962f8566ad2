/** A row of totals below the data. Loaded as data, it would double every sum. */
import { literal, type Session } from '@mw/partitioned-store/duckdb';
import type { Span } from './ingest.js';
import { isNumeric } from './source-type.js';
import { PROBLEM, TOTALS, type RowRules } from './typed-rows.js';

export const TOTALS_LABEL = literal('(?i)(grand )?(totals?|sum):?');

/** Makes a reject of each file's last row if it is labelled as a total, and is one. */
export async function rejectTotals(
  session: Session,
  { columns, mapping }: RowRules,
  spans: Iterable<Span>,
): Promise<void> {
  const valuesOf = (wanted: (type: (typeof columns)[number]['type']) => boolean) =>
    columns.flatMap(({ name, type }) =>
      wanted(type) && mapping.declared.has(name) ? `v${mapping.declared.get(name) ?? 0}` : [],
    );
  const texts = [
    ...valuesOf((type) => type === 'text'),
    ...mapping.extras.map(({ field }) => `v${field}`),
  ];
  const numbers = valuesOf(isNumeric);
  const lastRows = [...spans]
    .filter(({ rows }) => rows > 2n)
    .map(({ firstRowId, rows }) => firstRowId + rows - 1n);
  if (texts.length === 0 || numbers.length === 0 || lastRows.length === 0) return;

  const labelled = await session.rows<{ id: bigint; file: number }>(
    `select rowid as id, file from typed where rowid in (${lastRows.join(', ')})
       and (${texts.map((text) => `regexp_full_match(${text}, ${TOTALS_LABEL})`).join(' or ')})`,
  );
  for (const { id, file } of labelled) {
    const sums = numbers.map((value) => {
      const last = `any_value(${value}::double) filter (rowid = ${id})`;
      return `abs(sum(${value}::double) - 2 * ${last}) < abs(${last}) / 1000`;
    });
    await session.run(`update typed set ${PROBLEM} = ${TOTALS}
      where rowid = ${id} and (select ${sums.join(' or ')} from typed where file = ${file})`);
  }
}
