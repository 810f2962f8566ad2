/** Reads MySQL and MariaDB. */
import { isUtf8 } from 'node:buffer';
import { connect as connectSocket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Connection } from 'mysql2';
import { connectTimeout, tlsOptions, type ServerAddress } from './address.js';
import type { DatabaseType } from './declaration.js';
import { codeOf, decimalTypes, type Reader, type RemoteColumn } from './reader.js';
import type { WantedColumn } from './reader.js';
import { bytesCell, type Cell } from './spool.js';

const SETTINGS = [
  `set session time_zone = '+00:00', sql_mode = '', net_write_timeout = 3600,
    sql_select_limit = 18446744073709551615, names utf8mb4`,
  'set session transaction isolation level repeatable read, read only',
];

const BINARY = /^\w*(binary|blob|geometry|geomcollection|point|linestring|polygon|vector)/;

const quote = (name: string) => `\`${name.replaceAll('`', '``')}\``;

function typesOf(native: string): DatabaseType[] {
  const [, precision, scale] = /^decimal\((\d+),(\d+)\)/.exec(native) ?? [];
  if (precision) return decimalTypes(Number(precision), Number(scale));
  if (/^(tinyint|bit)\(1\)/.test(native)) return ['boolean', 'integer'];
  if (/^bigint.* unsigned|^bit\(64\)/.test(native)) return ['integer', 'decimal(20,0)'];
  if (/^((tiny|small|medium|big)?int|year|bit)\b/.test(native)) return ['integer'];
  if (/^(float|double)/.test(native)) return ['double'];
  if (/^(datetime|timestamp)/.test(native)) return ['timestamp'];
  if (native === 'date' || native === 'json') return [native];
  return BINARY.test(native) ? ['bytes'] : ['text'];
}

function columnOf([name = '', native = '']: readonly string[]): RemoteColumn {
  const typed = /^((tiny|small|medium|big)?int|decimal|double|float|datetime|timestamp)\b/.test(
    native,
  );
  return { name, native, types: typesOf(native), typed, utc: native.startsWith('timestamp') };
}

/** The server prints only six digits of a float, and sends a bit field as bytes. */
function selected({ remote: { name, native } }: WantedColumn): string {
  if (/^(float|double)/.test(native)) return `${quote(name)} + 0e0`;
  return /^(bit|year)|zerofill/.test(native) ? `${quote(name)} + 0` : quote(name);
}

async function connect(address: ServerAddress, withTls: boolean, signal?: AbortSignal) {
  const { default: mysql } = await import('mysql2');
  const { host = 'localhost', port = 3306, parameters } = address;
  const ssl = withTls && { ...tlsOptions(address), verifyIdentity: address.tls === 'verify-full' };
  const socket = connectSocket({
    ...(parameters.socket ? { path: parameters.socket } : { host, port }),
    keepAlive: true,
    keepAliveInitialDelay: 30_000,
  });
  const connection = mysql.createConnection({
    // The driver gives TLS no name for an IP address, and Node then checks for `_host` or localhost.
    stream: Object.assign(socket, { _host: host }),
    host,
    user: address.user,
    password: address.password,
    database: address.database,
    ssl: ssl || undefined,
    connectTimeout: connectTimeout(address),
    flags: ['-LOCAL_FILES'],
  });
  const abort = () => socket.destroy();
  signal?.addEventListener('abort', abort);
  socket.once('close', () => signal?.removeEventListener('abort', abort));
  // Each query reports a lost connection for itself.
  connection.on('error', () => undefined);
  try {
    await connection.promise().connect();
    for (const sql of SETTINGS) await textRows(connection, sql);
    return { connection, socket };
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

async function textRows(connection: Connection, sql: string, values?: unknown[]) {
  const [rows] = await connection.promise().query({ sql, rowsAsArray: true }, values);
  return Array.isArray(rows) ? (rows as unknown[][]).map((row) => row.map(String)) : [];
}

/** Connects, in a session that can't write. */
export async function openMysql(address: ServerAddress, signal?: AbortSignal): Promise<Reader> {
  const { connection, socket } = await connect(address, address.tls !== 'disable', signal).catch(
    (error: unknown) => {
      if (address.tls !== 'prefer' || codeOf(error) !== 'HANDSHAKE_NO_SSL_SUPPORT') throw error;
      return connect(address, false, signal);
    },
  );
  const rowsOf = (sql: string, values?: unknown[]) => textRows(connection, sql, values);

  return {
    begin: async () => {
      await rowsOf('start transaction with consistent snapshot, read only');
    },
    describe: async (name) => {
      const quoted = name.map(quote).join('.');
      const columns = await rowsOf(`show columns from ${quoted}`).catch((error: unknown) => {
        if (codeOf(error) !== 'ER_NO_SUCH_TABLE') throw error;
      });
      if (!columns) return undefined;
      const indexed = await rowsOf(`show index from ${quoted} where Key_name = 'PRIMARY'`);
      const primaryKey = indexed.map(([, , , , column = '']) => column);
      const untransactional = await rowsOf(
        `select 1 from information_schema.tables join information_schema.engines using (engine)
        where table_schema = coalesce(?, database()) and table_name = ? and transactions = 'NO'`,
        [name.at(-2) ?? null, name.at(-1)],
      );
      return {
        quoted,
        columns: columns.map(columnOf),
        primaryKey,
        uniqueKeys: primaryKey.length > 0 ? [primaryKey] : [],
        outsideSnapshot: untransactional.length > 0,
      };
    },
    copy: async (table, columns, spool) => {
      const sql = `select ${columns.map(selected).join(', ')} from ${table.quoted}`;
      const rows: Readable = connection
        .query({ sql, rowsAsArray: true, typeCast: false })
        .stream({ highWaterMark: 256 });
      const fail = (error: Error) => rows.destroy(error);
      connection.on('error', fail);
      for await (const row of rows as AsyncIterable<(Buffer | null)[]>) {
        let mark: Cell = null;
        const cells = row.map((bytes, n) => {
          if (bytes === null) return null;
          if (columns[n]?.type === 'bytes') return bytesCell(bytes);
          if (isUtf8(bytes)) return bytes.toString();
          mark ??= String(n);
          return bytesCell(bytes);
        });
        spool.add(mark, cells);
        if (spool.isFull) await spool.flush();
      }
      connection.off('error', fail);
    },
    close: () => {
      // Saying goodbye keeps an "aborted connection" out of the server's log.
      connection.end(() => undefined);
      socket.destroySoon();
      return Promise.resolve();
    },
  };
}
