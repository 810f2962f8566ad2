/** What every kind of database must do, and what their readers share. */
import { MwError } from '@mw/partitioned-store';
import type { Address } from './address.js';
import type { DatabaseType } from './declaration.js';
import type { Spool } from './spool.js';

/** A column as its database has it. */
export interface RemoteColumn {
  readonly name: string;
  /** The database's name for its type. */
  readonly native: string;
  /** The types that may hold its values, best first. */
  readonly types: readonly DatabaseType[];
  /** The database checks its values, and allows none that the first of `types` would round. */
  readonly typed?: boolean;
  /** Its times are given in UTC. */
  readonly utc?: boolean;
}

/** A table or view as its database has it. */
export interface RemoteTable {
  /** Its name, quoted for the database. */
  readonly quoted: string;
  readonly columns: readonly RemoteColumn[];
  /** Empty if it has none. */
  readonly primaryKey: readonly string[];
  /** The sets of columns whose values the database never lets repeat. */
  readonly uniqueKeys: readonly (readonly string[])[];
  /** Set if its rows can change while a snapshot is read. */
  readonly outsideSnapshot?: boolean;
}

/** A column to read, and the type that it is declared as. */
export interface WantedColumn {
  readonly remote: RemoteColumn;
  readonly type: DatabaseType;
}

/** A connection that only reads. */
export interface Reader {
  /** From now on, all reads see the database at one moment. */
  begin(): Promise<void>;
  /** @returns Undefined if there is no such table. */
  describe(name: readonly string[]): Promise<RemoteTable | undefined>;
  /** Writes every row into `spool`. */
  copy(table: RemoteTable, columns: readonly WantedColumn[], spool: Spool): Promise<void>;
  close(): Promise<void>;
}

/** The parts of a name such as `public.users` or `"my.schema".users`, if it is one. */
export function nameParts(from: string): string[] | undefined {
  const parts = /^("(?:[^"]|"")+"|[^."]+)(?:\.("(?:[^"]|"")+"|[^."]+))?$/.exec(from)?.slice(1);
  return parts
    ?.filter(Boolean)
    .map((part) => part.replace(/^"(.*)"$/s, '$1').replaceAll('""', '"'));
}

/** The types for numbers with these digits. Text keeps those that are too long for a decimal. */
export function decimalTypes(precision?: number, scale = 0): DatabaseType[] {
  if (precision === undefined) return ['decimal(38,9)', 'decimal(38,20)', 'text'];
  return precision <= 38 && scale >= 0 && scale <= precision
    ? [`decimal(${precision},${scale})`]
    : ['text'];
}

/** The code that a driver or the system gave an error. */
export const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

const REFUSED_LOGIN = /^(28...|ER_(DB)?ACCESS_DENIED\w*)$/;

/** Runs `work`, and restates a driver's errors. Those are not kept: they may hold the password. */
export async function withDriverErrors<T>(
  address: Address,
  doing: string,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof MwError) throw error;
    const code = String(codeOf(error));
    const password = address.kind === 'sqlite' ? undefined : address.password;
    const said = (error instanceof Error && error.message) || code;
    const reason = password ? said.replaceAll(password, '***') : said;
    if (!REFUSED_LOGIN.test(code)) throw new MwError('DATABASE', `could not ${doing}: ${reason}`);
    throw new MwError('LOGIN_REFUSED', `the database refused the login: ${reason}`, {
      hint: "Check the user, the password and the database's name in its URL.",
    });
  }
}
