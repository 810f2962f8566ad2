/** Which of a file's fields feeds which column. */
import { didYouMean, MwError } from '@mw/partitioned-store';
import type { DeclaredColumn } from './declared.js';
import { distinctNames, headerKey } from './names.js';

export interface Mapping {
  /** The field of each declared column that the file has. */
  readonly declared: ReadonlyMap<string, number>;
  /** The other fields, which are kept as text. */
  readonly extras: readonly { readonly name: string; readonly field: number }[];
}

/** The header keys that some declared column answers to. */
export function knownHeaders(columns: readonly DeclaredColumn[]): Set<string> {
  const read = columns.filter((column) => column.fromFile);
  return new Set(read.flatMap(({ name, aliases = [] }) => [name, ...aliases].map(headerKey)));
}

/**
 * @param extras The table's undeclared columns so far, so that a respelt header finds its own.
 * @param sparse A record may lack any key, so a missing required one is a reject of each row.
 */
export function matchHeader(
  header: readonly string[],
  columns: readonly DeclaredColumn[],
  extras: readonly string[],
  sparse = false,
): Mapping {
  const names = distinctNames(header);
  const known = knownHeaders(columns);
  // A blank or repeated header goes by its generated name, if a column is declared under that.
  const keys = header.map((text, field) => {
    const generated = headerKey(names[field] ?? '');
    return known.has(generated) ? generated : headerKey(text);
  });

  const declared = new Map<string, number>();
  for (const column of columns.filter((each) => each.fromFile)) {
    // The fields that paths feed come first, under the names of their columns.
    const field =
      sparse && column.path !== undefined
        ? header.indexOf(column.name)
        : findField(column, header, keys);
    if (field !== undefined) declared.set(column.name, field);
    else if (column.required && column.sql === undefined && !column.inFolders && !sparse)
      throw missing(column, header, names);
  }

  const used = new Set(declared.values());
  const left = header.flatMap((_, field) => (used.has(field) ? [] : [field]));
  const spelling = new Map(extras.map((name) => [headerKey(name), name]));
  const leftNames = distinctNames(
    left.map((field) => names[field] ?? ''),
    columns.map((column) => column.name),
  );
  return {
    declared,
    extras: leftNames.map((name, index) => ({
      name: spelling.get(headerKey(name)) ?? name,
      field: left[index] ?? 0,
    })),
  };
}

/** The fields whose columns have `truncate`, for a reader whose format has timestamps of its own. */
export function truncatedFields(
  header: readonly string[],
  columns: readonly DeclaredColumn[],
): Set<number> {
  const { declared } = matchHeader(header, columns, [], true);
  return new Set(
    columns.flatMap(({ name, truncate }) => (truncate ? (declared.get(name) ?? []) : [])),
  );
}

function findField(column: DeclaredColumn, header: readonly string[], keys: readonly string[]) {
  const fieldsWith = (names: readonly string[]) => {
    const wanted = new Set(names.map(headerKey));
    return keys.flatMap((key, field) => (wanted.has(key) ? [field] : []));
  };
  const byName = fieldsWith([column.name]);
  const exact = byName.filter((field) => header[field] === column.name);
  const [first, second] =
    exact.length > 0 ? exact : byName.length > 0 ? byName : fieldsWith(column.aliases ?? []);
  if (first === undefined || second === undefined) return first;
  const both = [first, second].map((field) => `"${header[field] ?? ''}"`).join(' and ');
  throw new MwError('AMBIGUOUS_HEADER', `the headers ${both} both mean the column ${column.name}`, {
    hint: 'Declare a column for one of them, or drop one of the aliases.',
  });
}

function missing({ name }: DeclaredColumn, header: readonly string[], names: readonly string[]) {
  const guess = didYouMean(name, names) ?? `The file has: ${header.slice(0, 30).join(', ')}.`;
  return new MwError('MISSING_COLUMN', `no header matches the required column ${name}`, {
    hint: `${guess} If it has another name here, add that to the column's aliases.`,
  });
}
