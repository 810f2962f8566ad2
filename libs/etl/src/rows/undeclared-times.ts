/** The repeated hour in a column of timestamps that has no zone and is not declared. */
import { MwError } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import type { Batch } from '../formats/batch.js';
import type { RowRules } from './cast-rows.js';
import { explainRepeatedTime } from './casts/explain.js';
import { findRepeatedRows, moveToEarlier } from './casts/repeated-times.js';
import { inZone } from './casts/temporal.js';

/** Such a column has no cast, and so no rejects. A time that the rows' order leaves open stops the load. */
export async function resolveUndeclaredTimes(
  session: Session,
  { localTimes = [], files }: Batch,
  { mapping }: RowRules,
): Promise<void> {
  const undeclared = mapping.extras.filter(({ field }) => localTimes.includes(field));
  if (undeclared.length === 0) return;
  const columns = await session.describe('from typed');
  // Where our own reader had to read the rows, undeclared columns are text as it was written.
  const texts = columns.filter(({ type }) => String(type) === 'VARCHAR').map(({ name }) => name);
  for (const { name, field } of undeclared.filter((each) => !texts.includes(`v${each.field}`))) {
    const local = `v${field}::timestamp`;
    const suspects = await session.rows<{ file: number }>(
      `select distinct file from typed
       where if(isfinite(${local}), ${inZone(local, session.timezone, 'neither')} is null, false) order by file`,
    );
    for (const { file } of suspects) {
      const times = `select rowid as row, ${local}::varchar as text from typed where file = ${file}`;
      const { earlier = [], open = [] } = (await findRepeatedRows(session, times, {})) ?? {};
      if (open[0] !== undefined) {
        const { text } = await session.row<{ text: string }>(
          `from (${times}) where row = ${open[0]}`,
        );
        throw new MwError('AMBIGUOUS', `in the column ${name}, ${explainRepeatedTime(text)}`, {
          file: files[file]?.path,
          hint: `Declare the column, as in ${name}: { type: timestamp, repeated_time: later }.`,
        });
      }
      await moveToEarlier(session, field, earlier, 0n);
    }
  }
}
