import { MwError } from '@mw/partitioned-store';
import type { Batch, Reading } from '../batch.js';
import { meansNoValue } from '../casts/cast.js';
import { allowsRejects } from '../source.js';
import { TOTALS_LABEL } from '../totals.js';

/**
 * A row of units under the header, or of totals at the end, would turn columns of numbers into
 * text. Where rejects are allowed it is left out of the evidence, and the load rejects it.
 */
export async function setAsideMargins(
  { header, files }: Batch,
  { session, source }: Reading,
): Promise<void> {
  if (header.length < 2) return;
  const cells = header.map((_, field) => `c${field}`);
  const label = `coalesce(${cells.join(', ')})`;
  const ends = await session.rows<{ file: number; first: bigint; last: bigint }>(
    'select file, min(rowid) as first, max(rowid) as last from cells group by file having count(*) > 2',
  );
  const among = (ids: readonly bigint[], test: string) =>
    session.rows<{ id: bigint; file: number; label: string }>(
      `select rowid as id, file, ${label} as label from cells where rowid in (${[-1, ...ids].join(', ')}) and ${test}`,
    );
  const margins = (
    await among(
      ends.map(({ last }) => last),
      `regexp_full_match(${label}, ${TOTALS_LABEL})`,
    )
  ).map((row) => ({
    ...row,
    problem: `the last row starts with "${row.label}", and looks like a sum of the others`,
  }));
  for (const row of await among(
    ends.map(({ first }) => first),
    `not regexp_matches(concat(${cells.join(', ')}), '\\d\\d|^\\d')`,
  )) {
    const isUnit = (cell: string) =>
      `bool_and(if(rowid = ${row.id}, not ${meansNoValue(cell)} and not regexp_matches(${cell}, '^[-+]?[\\d.,]+$'),
        regexp_full_match(${cell}, '[-+]?[\\d.,]+'))) and count(${cell}) > 2`;
    const { units } = await session.row<{ units: boolean | null }>(
      `select ${cells.map(isUnit).join(' or ')} as units from cells where file = ${row.file}`,
    );
    if (units)
      margins.push({
        ...row,
        problem: `the first row has "${row.label}" above numbers, and looks like a row of units`,
      });
  }

  const [margin] = margins;
  if (!margin) return;
  if (!allowsRejects(source)) {
    const hint = 'Remove that row, or give --max-rejects 1 to set it aside.';
    throw new MwError('AMBIGUOUS', margin.problem, { file: files[margin.file]?.path, hint });
  }
  await session.run(`delete from cells where rowid in (${margins.map(({ id }) => id).join(', ')})`);
}
