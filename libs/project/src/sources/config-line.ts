/** Says where in mw.yaml a source's error comes from. */
import { ColumnError } from '@mw/etl/internal';
import type { MwError } from '@mw/partitioned-store';
import { withLocation } from '@mw/partitioned-store/internal';
import { withoutSecrets } from '@mw/sql-warehouse/internal';
import { CONFIG_FILE, secretsAt } from '../config.js';
import type { Workspace } from '../workspace.js';

/** Adds the source's line in mw.yaml to an error, unless the error already names a data file. */
export function withConfigLine(
  { lineOf, expanded }: Workspace,
  name: string,
  error: unknown,
): MwError {
  const column = error instanceof ColumnError ? ['columns', error.column] : [];
  const located = withLocation(error, {
    file: CONFIG_FILE,
    line: lineOf(['sources', name, ...column]),
    table: name,
  });
  return withoutSecrets(located, secretsAt(expanded, 'sources', name));
}
