/** The Delta transaction log: numbered files of actions, one JSON object a line. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createOnce, newestNumber, numberedName } from './durable.js';
import { MwError, systemCode } from './errors.js';

/** A file's value for each partition column, as Delta logs it. */
export type PartitionValues = Readonly<Record<string, string | null>>;

export interface Protocol {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[];
  readonly writerFeatures?: readonly string[];
}

export interface Metadata {
  readonly id: string;
  readonly format: { readonly provider: string; readonly options: object };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly configuration: Readonly<Record<string, string>>;
  readonly createdTime?: number;
}

export interface Add {
  /** URL-encoded, on top of the escaping in the folder's name. */
  readonly path: string;
  readonly partitionValues: PartitionValues;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  readonly stats?: string | null;
}

export interface Remove {
  readonly path: string;
  readonly deletionTimestamp: number;
  readonly dataChange: boolean;
  readonly extendedFileMetadata?: boolean;
  readonly partitionValues?: PartitionValues;
  readonly size?: number;
}

/** One line of a log entry. It has exactly one of these keys. */
export interface Action {
  readonly commitInfo?: object;
  readonly protocol?: Protocol;
  readonly metaData?: Metadata;
  readonly add?: Add;
  readonly remove?: Remove;
  readonly txn?: { readonly appId: string; readonly version: number };
}

const logFolder = (dir: string) => join(dir, '_delta_log');

/** The newest version of the table in `dir`, if there is a table. */
export function newestVersion(dir: string): Promise<number | undefined> {
  return newestNumber(logFolder(dir));
}

/** Reads synchronously: entries are many and tiny, and the thread pool would triple the time. */
export function readEntry(dir: string, version: number): Action[] {
  const file = join(logFolder(dir), numberedName(version));
  try {
    const lines = readFileSync(file, 'utf8').trim().split('\n');
    return lines.map((line) => JSON.parse(line) as Action);
  } catch (cause) {
    if (systemCode(cause) !== 'ENOENT' && !(cause instanceof SyntaxError)) throw cause;
    const fault = cause instanceof SyntaxError ? 'damaged' : 'missing';
    throw new MwError('BAD_LOG', `this entry of the table's log is ${fault}`, {
      file,
      hint: 'Restore it from a backup.',
      cause,
    });
  }
}

/** Writes one version, or returns false if another writer got there first. */
export function writeEntry(dir: string, version: number, actions: Action[]): Promise<boolean> {
  const text = actions.map((action) => `${JSON.stringify(action)}\n`).join('');
  return createOnce(join(logFolder(dir), numberedName(version)), text);
}
