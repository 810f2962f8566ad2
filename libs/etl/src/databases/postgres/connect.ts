/** A connection to PostgreSQL that gives every value in one spelling, and can't write. */
import { MwError } from '@mw/partitioned-store';
import type { Client, ClientConfig } from 'pg';
import { connectTimeout, tlsOptions, type ServerAddress } from '../address.js';

const SETTINGS = `set default_transaction_read_only = on; set client_encoding = 'UTF8';
  set timezone = 'UTC'; set datestyle = 'ISO'; set intervalstyle = 'iso_8601';
  set extra_float_digits = 3; set bytea_output = 'hex'; set lc_monetary = 'C';
  set statement_timeout = 0; set idle_in_transaction_session_timeout = 0`;

/** How to connect. */
export interface ConnectOptions {
  /** Speak the replication protocol, which alone can export a slot's snapshot. */
  readonly replication?: boolean;
  readonly signal?: AbortSignal;
}

/** Only `sslmode=prefer`, the default, goes on without TLS, and only if the server has none. */
export async function connect(address: ServerAddress, options: ConnectOptions): Promise<Client> {
  const onSocket = address.host?.startsWith('/') === true && address.tls === 'prefer';
  try {
    return await attempt(address, address.tls !== 'disable' && !onSocket, options);
  } catch (error) {
    const hasNoTls = error instanceof Error && error.message.includes('does not support SSL');
    if (address.tls !== 'prefer' || !hasNoTls) throw error;
    return attempt(address, false, options);
  }
}

async function attempt(address: ServerAddress, withTls: boolean, options: ConnectOptions) {
  const { default: pg } = await import('pg');
  const { host, port, user, password, database, parameters } = address;
  const anyName = address.tls === 'verify-ca' && { checkServerIdentity: () => undefined };
  const config: ClientConfig & { replication?: string; enableChannelBinding: boolean } = {
    host,
    port,
    user,
    password,
    database,
    options: parameters.options,
    application_name: parameters.application_name ?? 'mw',
    ssl: withTls && { ...tlsOptions(address), host, ...anyName },
    enableChannelBinding: withTls && parameters.channel_binding !== 'disable',
    connectionTimeoutMillis: connectTimeout(address),
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
    ...(options.replication && { replication: 'database' }),
  };
  const client = new pg.Client(config);
  const abort = () => client.connection.stream.destroy();
  options.signal?.throwIfAborted();
  options.signal?.addEventListener('abort', abort);
  client.once('end', () => options.signal?.removeEventListener('abort', abort));
  // Each query reports a lost connection for itself.
  client.on('error', () => undefined);
  if (parameters.channel_binding === 'require') requireChannelBinding(client, withTls);
  try {
    await client.connect();
    await client.query(SETTINGS);
    return client;
  } catch (error) {
    abort();
    throw error;
  }
}

/** The driver binds the channel if the server offers to, but would log in without. */
function requireChannelBinding({ connection }: Client, withTls: boolean): void {
  let bound = false;
  const refuse = () =>
    connection.stream.destroy(
      new MwError('LOGIN_REFUSED', 'the URL requires channel binding, and the server offers none'),
    );
  connection.on('authenticationCleartextPassword', refuse);
  connection.on('authenticationMD5Password', refuse);
  connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
    if (!withTls || !mechanisms.includes('SCRAM-SHA-256-PLUS')) refuse();
  });
  connection.on('authenticationSASLFinal', () => (bound = true));
  connection.on('authenticationOk', () => bound || refuse());
}

/** Runs a query. `T` states what the SQL is known to give. */
export async function rowsOf<T>(client: Client, sql: string, values?: unknown[]): Promise<T[]> {
  return (await client.query(sql, values)).rows as T[];
}

/** The rows of a query as `COPY` writes them. */
export async function copyOut(client: Client, query: string): Promise<AsyncIterable<Buffer>> {
  const { default: streams } = await import('pg-copy-streams');
  const stream = streams.to(`copy (${query}) to stdout`, { highWaterMark: 1 << 20 });
  // A stream that is left early still hears that its connection has closed.
  return client.query(stream).on('error', () => undefined);
}

/** Ends a connection, even in the middle of a query. */
export async function disconnect(client: Client): Promise<void> {
  const ended = client.end();
  client.connection.stream.resume();
  await ended;
}
