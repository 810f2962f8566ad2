/** Delta tables as input. A source follows such a table's newest version: its removed rows go too. */
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { MwError, openTable, type DataFile, type Snapshot } from '@mw/partitioned-store';
import { scanSql, type Session } from '@mw/partitioned-store/duckdb';
import { FILE_NUMBER, identifier } from '@mw/partitioned-store/duckdb/internal';
import { checkFile, deletionVectorId } from '@mw/partitioned-store/internal';
import type { InspectedFile } from '../files/inspect.js';
import type { FileRef } from '../files/read.js';
import type { Source } from '../source/declaration.js';
import { groupFiles, type Batch, type ReadContext } from './batch.js';
import { fieldOf, typedBatch, type Field } from './parquet/typed-batch.js';

/** A Delta table that a source reads. */
export interface DeltaInput {
  /** As `_file` starts. */
  readonly path: string;
  readonly table: Snapshot;
}

/** A folder with a log is a table, whatever `format` says: its files also hold rows that are gone. */
export function isDeltaInput(root: string, pattern: string, format: Source['format']): boolean {
  return format === 'delta' || existsSync(join(resolve(root, pattern), '_delta_log'));
}

/** A table whose folder has gone is left out, so that its rows stay, like those of any file. */
export async function openDeltaInputs(
  root: string,
  { files, format }: Source,
): Promise<DeltaInput[]> {
  const inputs = [];
  for (const pattern of files.filter((each) => isDeltaInput(root, each, format))) {
    if (pattern.startsWith('s3://'))
      throw new MwError('UNSUPPORTED_FEATURE', 'a Delta table must be on a local disk', {
        file: pattern,
      });
    const dir = resolve(root, pattern);
    const path = relative(root, dir).replaceAll(sep, '/');
    if (existsSync(dir)) inputs.push({ path, table: await openTable(dir) });
  }
  return inputs;
}

/** The data files of a table's newest version. */
export function deltaFiles({ path, table }: DeltaInput): FileRef[] {
  return table.files.map((file) => {
    checkFile(table.dir, file);
    const name = posix.join(path, file.path.replaceAll('../', '')) + vectorSuffix(file);
    return { path: name, location: resolve(table.dir, file.path), delta: { path, table, file } };
  });
}

/** A data file with another deletion vector has other rows, so a source takes it for another file. */
function vectorSuffix(file: DataFile): string {
  const id = deletionVectorId(file);
  return id && `#${createHash('sha256').update(id).digest('hex').slice(0, 12)}`;
}

/** The table's columns, with the types that a source gives them. */
export async function deltaFields(session: Session, table: Snapshot): Promise<Field[]> {
  return (await session.describe(scanSql({ ...table, files: [] }))).map(fieldOf);
}

/** Groups data files by their table, whose log says how to read them. */
export async function* deltaBatches(
  files: readonly InspectedFile[],
  reading: ReadContext,
): AsyncGenerator<Batch> {
  for (const { files: group } of groupFiles(
    files.map((file) => [file, file.delta?.table.dir] as const),
  )) {
    const table = group[0]?.delta?.table;
    if (!table) continue;
    const names = table.columns.map(({ name }, n) => `${identifier(name)} as p${n}`).join(', ');
    yield typedBatch(reading, group, await deltaFields(reading.session, table), (some) => {
      const located = some.flatMap(({ delta, location }) =>
        delta ? { ...delta.file, path: location } : [],
      );
      const rows = scanSql({ ...table, files: located }, { withFileNumber: true, inOrder: true });
      return `(select ${identifier(FILE_NUMBER)} as file_index, ${names} from (${rows}))`;
    });
  }
}
