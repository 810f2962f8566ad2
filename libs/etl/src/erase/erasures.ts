/** The salted hashes of what has been erased from a warehouse, and the SQL that recognises it. */
import { createHash, randomBytes } from 'node:crypto';
import type { Column, Shape, Storage } from '@mw/partitioned-store';
import { identifier, literal, literals } from '@mw/partitioned-store/duckdb/internal';
import {
  FORMAT,
  listNumbers,
  numberedFile,
  readJson,
  stateKey,
} from '@mw/partitioned-store/internal';
import { headerKey } from '../rows/header-names.js';
import type { Source } from '../source/declaration.js';
import { isLogFormat } from '../source/log-columns.js';

const FOLDER = '_erased';

/** Rows go if the hash of these columns is one of these. */
export interface ErasureRule {
  /** The default is every source that has the columns. */
  readonly table?: string;
  readonly columns: readonly string[];
  readonly hashes: readonly string[];
}

/** All of a warehouse's erasures. */
export interface Erasures {
  readonly count: number;
  readonly salt: string;
  readonly rules: readonly ErasureRule[];
}

/** In a source's build state: how many erasures its rows have been through. */
export const ERASED = stateKey<number>('erased');

/** A warehouse with none gets a new salt. */
export async function readErasures(storage: Storage): Promise<Erasures> {
  const numbers = await listNumbers(storage, FOLDER);
  const files = await Promise.all(
    numbers.map((n) => readJson<Omit<Erasures, 'count'>>(storage, numberedFile(FOLDER, n))),
  );
  return {
    count: numbers.at(-1) ?? 0,
    salt: files[0]?.value.salt ?? randomBytes(16).toString('hex'),
    rules: files.flatMap((file) => file?.value.rules ?? []),
  };
}

/** Records the erasure after `known`. False if another writer has recorded one first. */
export function addErasure(storage: Storage, known: Erasures, rules: readonly ErasureRule[]) {
  const text = JSON.stringify({ format: FORMAT, salt: known.salt, rules });
  return storage.putIfAbsent(numberedFile(FOLDER, known.count + 1), `${text}\n`);
}

/** The hash of one value, as {@link hashSql} gives it. */
export function hashOf(salt: string, text: string): string {
  return createHash('sha256').update(`${salt}\x1f${text}`).digest('hex');
}

/** SQL for the hash of some texts, which is NULL if any is. */
export function hashSql(salt: string, texts: readonly string[]): string {
  return `sha256(${[literal(salt), ...texts].join(' || chr(31) || ')})`;
}

/** SQL for a value as text that depends on no time zone. */
export function textSql({ name, type }: Column, value = identifier(name)): string {
  return `(${type === 'timestamp' ? `epoch_us(${value})` : value})::varchar`;
}

/** What a declaration tells about where a value may be. */
export type Declared = Partial<Pick<Source, 'columns' | 'format' | 'delimiter'>>;

/** The column that has this name in any spelling, or has taken it over as an alias. */
export function columnNamed({ columns }: Shape, name: string, source: Declared = {}) {
  const isIt = (other: string | undefined) =>
    other !== undefined && headerKey(other) === headerKey(name);
  const heir = source.columns?.find(({ aliases = [], header }) => [header, ...aliases].some(isIt));
  return (
    columns.find((column) => column.name === name) ??
    columns.find((column) => isIt(column.name) || column.name === heir?.name)
  );
}

/** The rules that bear on a table, joined where they read the same columns. */
function rulesFor({ rules }: Erasures, table: string, shape: Shape, source?: Declared) {
  const joined = new Map<string, { columns: Column[]; hashes: string[] }>();
  for (const rule of rules) {
    const columns = rule.columns.flatMap((name) => columnNamed(shape, name, source) ?? []);
    if ((rule.table ?? table) !== table || columns.length < rule.columns.length) continue;
    const id = JSON.stringify(columns);
    joined.set(id, { columns, hashes: [...(joined.get(id)?.hashes ?? []), ...rule.hashes] });
  }
  return [...joined.values()];
}

/** SQL for whether a row of a source, or of its history, is erased. Undefined if none can be. */
export function erasedRows(erasures: Erasures, table: string, shape: Shape, source?: Declared) {
  const tests = rulesFor(erasures, table, shape, source).map(({ columns, hashes }) => {
    const hash = hashSql(
      erasures.salt,
      columns.map((column) => textSql(column)),
    );
    return `${hash} in (select unnest(${literals(hashes)}::varchar[]))`;
  });
  return tests.length > 0 ? `coalesce(${tests.join(' or ')}, false)` : undefined;
}

/** SQL for whether a whole field of a reject's raw text is an erased value. */
export function erasedRejects(erasures: Erasures, table: string, shape: Shape, source?: Declared) {
  const rules = rulesFor(erasures, table, shape, source);
  const hashes = rules.flatMap(({ columns, hashes }) => (columns.length === 1 ? hashes : []));
  if (hashes.length === 0) return undefined;
  // A row may be a reject because its quotes are wrong, so it is also split with no regard to them.
  const unquoted = String.raw`[,;|\t\r\n]`;
  const delimiter = isLogFormat(source?.format) ? ' ' : (source?.delimiter ?? ',');
  const quoted = String.raw`"(?:[^"\\]|\\.|"")*"`;
  const fields = `regexp_split_to_array(raw, ${literal(unquoted)}) || string_split(raw, ${literal(delimiter)})
    || regexp_extract_all(raw, ${literal(quoted)})
    || regexp_extract_all(raw, ${literal(String.raw`"\s*:\s*([-+.\w]+)`)}, 1)`;
  const readings = `[trim(field, ' "'),
    if(field like '"%"', replace(field[2:-2], '""', '"'), null),
    json_extract_string(if(json_valid(field), field, null), '$')]`;
  const texts = `flatten(list_transform(${fields}, lambda field: ${readings}))`;
  const found = `list_transform(${texts}, lambda text: ${hashSql(erasures.salt, ['text'])})`;
  return `coalesce(list_has_any(${found}, ${literals(hashes)}), false)`;
}
