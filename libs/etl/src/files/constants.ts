/** Values that all the rows of a file share, and that are not in it: those of its folders. */
import { MwError, type DataType } from '@mw/partitioned-store';
import { literal, literals, sqlType } from '@mw/partitioned-store/duckdb/internal';
import { castText, meansNoValue, type Spelling } from '../rows/casts/cast.js';
import { headerKey } from '../rows/header-names.js';
import { declarableType, storedType, type SourceType } from '../source/column-type.js';
import type { DeclaredColumn } from '../source/columns.js';
import type { SourceColumn } from '../source/declaration.js';
import { folderValues, isPadded, type FolderColumn } from './folder-columns.js';
import type { Constant, InspectedFile } from './inspect.js';

/** The header keys that a column answers to, the one that outranks the others first. */
export function keysOf({ name, header, aliases = [] }: SourceColumn): string[] {
  return [...new Set([header ?? name, name, ...aliases].map(headerKey))];
}

/** Gives each path's constants: for the declared columns that its folders feed, and the others. */
export function folderConstants(
  columns: readonly DeclaredColumn[],
  extras: ReadonlyMap<string, DataType>,
): (file: { readonly path: string; readonly delta?: unknown }) => Constant[] {
  const takers = [
    ...columns.filter(({ fromFile }) => fromFile).map((c) => ({ ...c, keys: keysOf(c) })),
    ...Array.from(extras).flatMap(([name, stored]) => {
      const type = declarableType(stored);
      return type ? { name, type, keys: [headerKey(name)] } : [];
    }),
  ];
  return ({ path, delta }) => {
    const values = folderValues(delta ? '' : path);
    if (values.size === 0) return [];
    return takers.flatMap(({ name, type, keys }) => {
      const [folder] = keys.flatMap((key) => values.get(key) ?? []);
      return folder ? { name, type, text: folder.value } : [];
    });
  };
}

/** An undeclared column keeps the type that it first had, so a code must not pass for a number. */
export function checkFolderType(folder: FolderColumn, stored: DataType): void {
  const { name, header, type, samples } = folder;
  if (stored !== 'long' || type === 'integer' || samples.length === 0) return;
  const problem = `the folders ${header}=... held integers, and a new one does not`;
  throw new MwError('SCHEMA_MISMATCH', problem, { hint: `Declare the column ${name} as text.` });
}

/** How a column's values are written, as far as its declaration says. */
export function spellingOf(column: SourceColumn | undefined): Spelling {
  if (!column) return {};
  const { name, format, truncate, unit, repeated_time: repeated = 'neither' } = column;
  const noLeadingZeros = column.leading_zeros === false && !isPadded(name);
  return { formats: format ? [format] : [], truncate, unit, repeated, noLeadingZeros };
}

/**
 * Each constant as SQL. One that is not of its column's type fails the query, if a row needs it.
 * @param place The SQL for the place of a row's file in `files`, from 1.
 */
export function constantsSql(
  files: readonly Pick<InspectedFile, 'path' | 'constants'>[],
  place: string,
  { columns, timezone }: { columns: readonly DeclaredColumn[]; timezone: string },
): { name: string; type: SourceType; value: string }[] {
  const all = files.flatMap(({ constants = [] }) => constants);
  return Array.from(new Map(all.map(({ name, type }) => [name, type])), ([name, type]) => {
    const column = columns.find((each) => each.name === name);
    const texts = literals(
      files.map(({ constants }) => constants?.find((each) => each.name === name)?.text ?? null),
    );
    if (storedType(type) === 'string') return { name, type, value: `${texts}[${place}]` };

    const cast = castText('cell', type, spellingOf(column), timezone);
    const each = (body: string) => `list_transform(${texts}, lambda cell: ${body})[${place}]`;
    const bad = each(`case when (${cast}) is null and not ${meansNoValue('cell')} then cell end`);
    const problem = `${literal(`the folder ${name}=`)} || ${bad} || ${literal(
      ` holds no ${type}: declare the column ${name} with another type, or a format`,
    )}`;
    const failure = `case when ${bad} is not null then error(${problem}) end`;
    return {
      name,
      type,
      value: `coalesce(${each(cast)}, ${failure})::${sqlType(storedType(type))}`,
    };
  });
}
