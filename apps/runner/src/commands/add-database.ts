/** The part of `mw add` that declares a table of a database. */
import { counted } from '@mw/partitioned-store/text';
import type { AddDatabaseOptions } from '@mw/project';
import { open, projectPath, type ProjectFlags } from '../context.js';
import { print, tell } from '../print/terminal.js';

export interface DatabaseFlags
  extends ProjectFlags, Pick<AddDatabaseOptions, 'table' | 'partition' | 'history' | 'sync'> {
  readonly from?: string;
  readonly key?: string[];
  readonly maxRejects?: string | number;
  readonly onChange?: string;
}

/** A URL is told by itself too, so that no message about files shows its password. */
export const namesDatabase = (paths: readonly string[], flags: DatabaseFlags): boolean =>
  (flags.from ?? flags.sync) !== undefined ||
  paths.some((path) => /^(postgres|mysql|mariadb)\w*:\/\//i.test(path));

export async function addDatabase(paths: readonly string[], flags: DatabaseFlags): Promise<void> {
  const { project, signal } = await open(flags);
  const { MwError } = await import('@mw/partitioned-store');
  const [database, ...more] = paths;
  if (database === undefined || more.length > 0 || flags.from === undefined) {
    throw new MwError('BAD_OPTION', 'name one database, and one of its tables with --from', {
      hint: "For example: mw add '${DATABASE_URL}' --from public.users --table app.users",
    });
  }
  if (flags.onChange === 'keep')
    throw new MwError('BAD_OPTION', 'a database keeps earlier rows with --history');
  const { columns, rows, source } = await project.addDatabase({
    table: flags.table,
    database: /:\/\/|^\$\{|^(file|sqlite):/.test(database)
      ? database
      : projectPath(project, database),
    from: flags.from,
    key: flags.key?.flatMap((names) => names.split(',')),
    history: flags.history,
    sync: flags.sync,
    partition: flags.partition,
    max_rejects: flags.maxRejects,
    on_change: flags.onChange === 'replace' ? 'replace' : undefined,
    signal,
  });
  const { grid } = await import('../print/grid.js');
  const lines = columns.map(({ name, type, header, native }) => [
    name,
    type,
    `${header} ${native}`,
  ]);
  print(grid(['column', 'type', 'in the database'], lines));
  const key = [source.key].flat().join(', ');
  print(
    `Added ${flags.table} to mw.yaml, with the key ${key}, from ${counted(rows, 'row')}. mw build loads it.`,
  );
  for (const { name, type, unfit } of columns)
    if (unfit > 0)
      tell(`The build will reject ${counted(unfit, 'row')} whose ${name} is no ${type}.`);
}
