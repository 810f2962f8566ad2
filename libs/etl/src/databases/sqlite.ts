/** Reads a SQLite file, also while an application writes to it. */
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { MwError } from '@mw/partitioned-store';
import { identifier } from '@mw/partitioned-store/duckdb/internal';
import type { DatabaseType } from './declaration.js';
import { decimalTypes, type Reader, type WantedColumn } from './reader.js';
import { bytesCell, type Cell } from './spool.js';

/** Text and bytes come as a letter and hexadecimal digits, which the driver can't spoil. */
type Stored = bigint | number | string | null;

/** A column's type binds none of its values, so each has text to fall back on. */
function typesOf(native: string): DatabaseType[] {
  const [, precision, scale] = /^(?:dec|num)\w* ?\((\d+)(?:, ?(\d+))?\)/.exec(native) ?? [];
  if (precision) return [...decimalTypes(Number(precision), Number(scale ?? 0)), 'double', 'text'];
  if (native.includes('bool')) return ['boolean', 'integer', 'text'];
  if (native.includes('int')) return ['integer', 'double', 'text'];
  if (/char|clob|text/.test(native)) return ['text', 'bytes'];
  if (native.includes('blob')) return ['bytes', 'text'];
  if (/real|floa|doub/.test(native)) return ['double', 'text'];
  if (native.includes('json')) return ['json', 'text', 'bytes'];
  if (native === 'date') return ['date', 'timestamp', 'integer', 'text'];
  if (/datetime|timestamp/.test(native)) return ['timestamp', 'integer', 'double', 'text'];
  return /^(dec|num)/.test(native)
    ? ['decimal(38,9)', 'double', 'text']
    : ['integer', 'double', 'text', 'bytes'];
}

const selected = ({ remote }: WantedColumn) => {
  const name = identifier(remote.name);
  return `case typeof(${name}) when 'text' then 't' || hex(${name})
    when 'blob' then 'b' || hex(${name}) else ${name} end`;
};

/** @returns Undefined for bytes that the type can't hold, or bytes are wanted and it is a number. */
function cellOf(value: Stored, type: DatabaseType, decode: (bytes: Buffer) => string) {
  if (value === null) return null;
  if (typeof value !== 'string') {
    if (type === 'bytes') return undefined;
    // JavaScript would pad a large double with zeros, as if they were its digits.
    const isLarge = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return isLarge ? value.toExponential() : String(value);
  }
  const bytes = Buffer.from(value.slice(1), 'hex');
  if (type === 'bytes') return bytesCell(bytes);
  try {
    return value.startsWith('t') ? decode(bytes) : undefined;
  } catch {
    return undefined;
  }
}

/** Opens a file so that it can't be changed. */
export async function openSqlite(path: string, signal?: AbortSignal): Promise<Reader> {
  let isFile = false;
  try {
    isFile = statSync(path).isFile();
  } catch {
    // The path is not shown, since it may be a mistyped URL with its password.
  }
  if (!isFile) {
    throw new MwError('DATABASE', 'there is no SQLite file where `database` says', {
      hint: "Give a file's path from the project's folder, or a postgres:// or mysql:// URL.",
    });
  }
  const { default: Database } = await import('libsql');
  const database = new Database(`${pathToFileURL(path).href}?mode=ro`);
  const prepare = (sql: string) => database.prepare(sql).safeIntegers(true).raw(true);
  database.exec('pragma query_only = true; pragma busy_timeout = 30000');

  return {
    begin: () => {
      // The snapshot starts with the first read.
      database.exec('begin');
      prepare('select count(*) from sqlite_master').all();
      return Promise.resolve();
    },
    describe: (parts) => {
      const name = (parts.length === 2 && parts[0] === 'main' ? parts.slice(1) : parts).join('.');
      const sql = 'select name, lower(type), pk from pragma_table_xinfo(?) where hidden <> 1';
      const rows = prepare(sql).all([name]) as [name: string, type: string, place: bigint][];
      const key = rows.filter(([, , place]) => place > 0).sort((a, b) => Number(a[2] - b[2]));
      const table = {
        quoted: identifier(name),
        columns: rows.map(([column, native]) => ({ name: column, native, types: typesOf(native) })),
        primaryKey: key.map(([column]) => column),
        // To SQLite, 1 and '1' are two keys.
        uniqueKeys: [],
      };
      return Promise.resolve(rows.length > 0 ? table : undefined);
    },
    copy: async (table, columns, spool) => {
      const [[encoding]] = prepare('pragma encoding').all() as [[string]];
      const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
      const decode = (bytes: Buffer) => decoder.decode(bytes);
      const rows = prepare(`select ${columns.map(selected).join(', ')} from ${table.quoted}`);
      for (const row of rows.iterate() as Iterable<Stored[]>) {
        let mark: Cell = null;
        const cells = columns.map(({ type }, n) => {
          const value = row[n] ?? null;
          const cell = cellOf(value, type, decode);
          if (cell !== undefined) return cell;
          mark ??= String(n);
          return typeof value === 'string' ? `\\x${value.slice(1).toLowerCase()}` : String(value);
        });
        spool.add(mark, cells);
        if (!spool.isFull) continue;
        await spool.flush();
        signal?.throwIfAborted();
      }
    },
    close: () => {
      // The driver keeps the file open until its statements are collected, so free the lock now.
      if (database.inTransaction) database.exec('rollback');
      database.close();
      return Promise.resolve();
    },
  };
}
