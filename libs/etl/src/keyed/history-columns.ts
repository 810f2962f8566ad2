/** The columns of a history. It keeps those that its source has lost, so that no value is. */
import { MwError, type Column, type FileSet, type Shape } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { emptySql, identifier, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import { FILE_VERSION, LINEAGE } from '../source/columns.js';

const SPAN: readonly Column[] = [
  { name: 'valid_from', type: 'timestamp' },
  { name: 'valid_to', type: 'timestamp' },
];

const among = (columns: readonly Column[], name: string) =>
  columns.find((column) => column.name.toLowerCase() === name.toLowerCase());

/** A source's own columns. Which file a row came from is no change to it. */
export function valueColumns({ columns }: Shape): Column[] {
  return columns.filter(({ name }) => !among([...LINEAGE, FILE_VERSION], name));
}

/** The shape of a source's history, with some columns that only earlier spans have. */
export function historyShape(source: Shape, former: readonly Column[] = []): Shape {
  return { columns: [...valueColumns(source), ...former, ...SPAN], partitionBy: [] };
}

/** The history's next shape, and a query of its stored spans in that shape. */
export async function fitHistory(session: Session, source: Shape, stored: FileSet | undefined) {
  const values = valueColumns(source);
  const clash = values.find(({ name }) => among(SPAN, name));
  if (clash) {
    throw new MwError('BAD_SOURCE', `the history needs the name ${clash.name} for itself`, {
      hint: 'Declare that column under another name.',
    });
  }
  const old = stored?.columns.filter(({ name }) => !among(SPAN, name)) ?? [];
  const rows = stored ? scanSql(stored) : emptySql(SPAN);
  const former: Column[] = [];
  const list = SPAN.map(({ name }) => name);
  for (const column of old) {
    const now = among(values, column.name);
    const name = identifier(column.name);
    if (!now) former.push(column);
    if (!now || typeName(now.type) === typeName(column.type)) {
      list.push(name);
      continue;
    }
    const cast = `try_cast(${name} as ${sqlType(now.type)})`;
    list.push(`${cast} as ${name}`);
    const isLost = `try_cast(${cast} as ${sqlType(column.type)}) is distinct from ${name}`;
    if ((await session.rows(`select 1 from (${rows}) where ${isLost} limit 1`)).length === 0)
      continue;
    let spare = `${column.name}_before`;
    while (among([...values, ...old, ...former], spare)) spare += '_before';
    former.push({ name: spare, type: column.type });
    list.push(`${name} as ${identifier(spare)}`);
  }
  const shape = historyShape(source, former);
  const spans = `${emptySql(shape.columns)} union all by name select ${list.join(', ')} from (${rows})`;
  return { shape, spans };
}
