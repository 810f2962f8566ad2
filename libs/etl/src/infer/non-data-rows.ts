/** Rows of totals and of units, which would turn columns of numbers into text. */
import { MwError } from '@mw/partitioned-store';
import type { Batch, ReadContext } from '../formats/batch.js';
import { meansNoValue } from '../rows/casts/cast.js';
import { totalsOf } from '../rows/totals/find.js';
import { allowsRejects } from '../source/declaration.js';

interface FileRows {
  readonly file: number;
  readonly firstRowId: bigint;
  readonly rows: bigint;
}

/** Leaves such rows out of the table `cells`, since the load will reject them, and counts the totals. */
export async function removeNonDataRows(batch: Batch, reading: ReadContext): Promise<number> {
  if (batch.header.length < 2 || batch.headerLine === undefined) return 0;
  const { session, source } = reading;
  const rowsOfFiles = await session.rows<FileRows>(
    'select file, min(rowid) as "firstRowId", count(*) as rows from cells group by file',
  );
  const cells = batch.header.map((_, field) => `c${field}`);
  const table = { name: 'cells', texts: cells, others: [], unread: 'fault' };
  const found = source.totals === 'keep' ? [] : await totalsOf(session, batch, table, rowsOfFiles);
  const doubtful = found.find(({ certain }) => !certain);
  if (doubtful && !allowsRejects(source)) {
    throw new MwError('AMBIGUOUS', 'this row looks like a sum of the others', {
      file: batch.files[doubtful.fileRows.file]?.path,
      line: doubtful.line,
      hint: 'Give --totals skip to set such rows aside, or --totals keep if they are data.',
    });
  }
  const remove = (ids: readonly bigint[]) =>
    session.run(`delete from cells where rowid in (${[-1, ...ids].join(', ')})`);
  const totals = found.flatMap(({ rowIds }) => rowIds);
  await remove(totals);
  await remove(await rowsOfUnits(batch, reading, rowsOfFiles));
  return totals.length;
}

async function rowsOfUnits(
  { header, files }: Batch,
  { session, source }: ReadContext,
  rowsOfFiles: readonly FileRows[],
) {
  const cells = header.map((_, field) => `c${field}`);
  const firsts = rowsOfFiles.filter(({ rows }) => rows > 2n).map(({ firstRowId }) => firstRowId);
  const wordy = await session.rows<{ id: bigint; file: number; label: string }>(
    `select rowid as id, file, coalesce(${cells.join(', ')}) as label from cells
     where rowid in (${[-1, ...firsts].join(', ')})
       and not regexp_matches(concat(${cells.join(', ')}), '\\d\\d|^\\d')`,
  );
  const ids = [];
  for (const row of wordy) {
    const isUnit = (cell: string) =>
      `bool_and(if(rowid = ${row.id}, not ${meansNoValue(cell)} and not regexp_matches(${cell}, '^[-+]?[\\d.,]+$'),
        regexp_full_match(${cell}, '[-+]?[\\d.,]+'))) and count(${cell}) > 2`;
    const { units } = await session.row<{ units: boolean | null }>(
      `select ${cells.map(isUnit).join(' or ')} as units from cells where file = ${row.file}`,
    );
    if (!units) continue;
    if (!allowsRejects({ max_rejects: source.max_rejects })) {
      const problem = `the first row has "${row.label}" above numbers, and looks like a row of units`;
      const hint = 'Remove that row, or give --max-rejects 1 to set it aside.';
      throw new MwError('AMBIGUOUS', problem, { file: files[row.file]?.path, hint });
    }
    ids.push(row.id);
  }
  return ids;
}
