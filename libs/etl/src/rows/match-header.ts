/** Which of a file's fields feeds which column. */
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import type { ReadContext } from '../formats/batch.js';
import type { DeclaredColumn } from '../source/columns.js';
import { distinctNames, headerKey, keysOfSimilarHeaders, strictKey } from './header-names.js';

/** The columns that a header's fields feed. */
export interface Mapping {
  /** The field of each declared column that the file has. */
  readonly declared: ReadonlyMap<string, number>;
  /** The other fields, which are kept as text. */
  readonly extras: readonly { readonly name: string; readonly field: number }[];
}

/** The header keys that some declared column answers to. */
export function knownHeaders(columns: readonly DeclaredColumn[]): Set<string> {
  const read = columns.filter((column) => column.fromFile);
  return new Set(
    read.flatMap(({ name, header = name, aliases = [] }) =>
      [name, header, ...aliases].map(headerKey),
    ),
  );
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
  checkSimilarHeaders(header, columns);
  const names = distinctNames(header);
  const known = knownHeaders(columns);
  // A blank or repeated header goes by its generated name, if a column is declared under that.
  const keys = header.map((text, field) => {
    const generated = headerKey(names[field] ?? '');
    return known.has(generated) ? generated : headerKey(text);
  });

  const strictKeys = header.map(strictKey);

  // A header that one column asks for is no match for another.
  const asking = columns.filter((column) => column.header !== undefined);
  const exact = new Map(asking.map((column) => [column.header, column]));
  const close = new Map(asking.map((column) => [strictKey(column.header ?? ''), column]));
  const owners = header.map((text, field) =>
    header.indexOf(text) === field ? (exact.get(text) ?? close.get(strictKey(text))) : undefined,
  );
  const keysFor = (column: DeclaredColumn) =>
    keys.map((key, field) => ((owners[field] ?? column) === column ? key : undefined));

  const declared = new Map<string, number>();
  for (const column of columns.filter((each) => each.fromFile)) {
    // The fields that paths feed come first, under the names of their columns.
    const field =
      sparse && column.path !== undefined
        ? header.indexOf(column.name)
        : findField(column, header, keysFor(column), strictKeys);
    if (field !== undefined) declared.set(column.name, field);
    else if (column.required && column.sql === undefined && !column.inFolders && !sparse)
      throw missing(column, header, names);
  }

  const used = new Set(declared.values());
  const left = header.flatMap((_, field) => (used.has(field) ? [] : [field]));
  const spelling = new Map(extras.map((name) => [headerKey(name), name]));
  // `Margin %` gets the same name whether or not this file also has `Margin $`.
  const beside = distinctNames([...header, ...columns.flatMap((each) => each.header ?? [])]);
  const leftNames = distinctNames(
    left.map((field) => beside[field] ?? ''),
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

/** The declared column of each field, for a reader whose format has timestamps of its own. */
export function columnsOfFields(
  header: readonly string[],
  columns: readonly DeclaredColumn[],
): (DeclaredColumn | undefined)[] {
  const { declared } = matchHeader(header, columns, [], true);
  const byField = new Map(columns.map((column) => [declared.get(column.name), column]));
  return header.map((_, field) => byField.get(field));
}

/**
 * The best match wins: the exact header, then one with the same signs, then any with the same
 * letters and digits, then an alias. A column with a `header` takes only the first two and aliases.
 */
function findField(
  column: DeclaredColumn,
  header: readonly string[],
  keys: readonly (string | undefined)[],
  strictKeys: readonly string[],
) {
  const fieldsWith = (names: readonly string[]) => {
    const wanted = new Set(names.map(headerKey));
    return keys.flatMap((key, field) => (key !== undefined && wanted.has(key) ? [field] : []));
  };
  const own = column.header ?? column.name;
  const ownKey = strictKey(own);
  const loose = column.header
    ? [...header.keys()].filter((field) => keys[field] !== undefined)
    : fieldsWith([own]);
  const ranks = [
    loose.filter((field) => header[field] === own),
    loose.filter((field) => strictKeys[field] === ownKey),
    column.header ? [] : loose,
    fieldsWith(column.aliases ?? []),
  ];
  const [first, second] = ranks.find((fields) => fields.length > 0) ?? [];
  if (first === undefined || second === undefined) return first;
  // Of equal headers, the later ones go by their generated names.
  if (column.header && header[first] === header[second]) return first;
  throw ambiguous(
    column.name,
    [first, second].map((field) => header[field] ?? ''),
  );
}

function ambiguous(name: string, headers: readonly string[]) {
  const both = headers.map((text) => `"${text}"`).join(' and ');
  return new MwError('AMBIGUOUS_HEADER', `the headers ${both} both mean the column ${name}`, {
    hint: `Say which with the column's \`header\`, such as \`header: "${headers[0] ?? ''}"\`, or drop one of the aliases.`,
  });
}

/** Columns `a` and `a_2` go by the order of their headers, which can't be trusted once those differ. */
function checkSimilarHeaders(header: readonly string[], columns: readonly DeclaredColumn[]): void {
  for (const key of keysOfSimilarHeaders(header)) {
    if (columns.some((each) => each.header !== undefined && headerKey(each.header) === key))
      continue;
    const second = columns.find((each) => !each.header && headerKey(each.name) === `${key}2`);
    if (!second?.fromFile || header.some((text) => headerKey(text) === `${key}2`)) continue;
    const similar = header.filter((text) => headerKey(text) === key).map((text) => `"${text}"`);
    const problem = `only their order tells which of the headers ${similar.join(' and ')} feeds the column ${second.name}`;
    throw new MwError('AMBIGUOUS_HEADER', problem, {
      hint: 'Give each of their columns a `header`, so that a file with another order is read rightly.',
    });
  }
}

/** Under `header: false`, fields feed the declared columns in order. `column_N` is always field N. */
export function fieldNames(
  header: readonly string[],
  { source, columns }: Pick<ReadContext, 'source' | 'columns'>,
): readonly string[] {
  if (source.header !== false) return header;
  const names = [...header];
  let field = 0;
  for (const column of columns.filter(({ fromFile, inFolders }) => fromFile && !inFolders)) {
    field = Number(/^column_([1-9]\d*)$/.exec(column.name)?.[1] ?? field + 1);
    if (field <= names.length) names[field - 1] = column.header ?? column.name;
  }
  return names;
}

function missing({ name }: DeclaredColumn, header: readonly string[], names: readonly string[]) {
  const guess = didYouMean(name, names) ?? `The file has: ${header.slice(0, 30).join(', ')}.`;
  return new MwError('MISSING_COLUMN', `no header matches the required column ${name}`, {
    hint: `${guess} If it has another name here, add that to the column's aliases.`,
  });
}
