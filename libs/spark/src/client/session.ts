import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import { MwError, type Row } from '@mw/partitioned-store';
import { parseAddress } from './address.js';
import { Channel } from './channel.js';
import { execute, type Connection } from './execute.js';
import { createBackoff, withRetries } from './retry.js';

/** How to connect. */
export interface SessionOptions {
  /** Certificates to trust, in PEM, in place of the system's. */
  readonly ca?: Buffer;
  /** How long the server has to answer at first, and to each heartbeat. The default is 8 seconds. */
  readonly connectMs?: number;
  /** How often to tell Spark that the session is in use. The default is every minute. */
  readonly heartbeatMs?: number;
  /** For how long to go on trying after the connection breaks. The default is 10 minutes. */
  readonly retryMs?: number;
  /** Aborts the connecting. */
  readonly signal?: AbortSignal;
}

interface Uploaded {
  readonly receipts?: readonly { readonly intact?: boolean }[];
  readonly serverSession: string;
}

const UPLOAD_CHUNK = 1 << 20;

const setRequest = (settings: Readonly<Record<string, string>>) => ({
  action: { set: { pairs: Object.entries(settings).map(([key, value]) => ({ key, value })) } },
});

/** A Spark Connect session. Its views, settings and artifacts are its own, and go when it is closed. */
export class SparkSession {
  private constructor(
    private readonly connection: Connection,
    private readonly heartbeat: NodeJS.Timeout,
  ) {}

  /** @param url Such as `sc://host:15002`, or `sc://host:443/;use_ssl=true;token=...`. */
  static async open(url: string, options: SessionOptions = {}): Promise<SparkSession> {
    const { ca, connectMs = 8000, heartbeatMs = 60_000, retryMs = 600_000, signal } = options;
    const address = parseAddress(url);
    const channel = new Channel(address, ca);
    try {
      // Spark would otherwise replace `${...}` even inside a string.
      const settings = {
        'spark.sql.variable.substitute': 'false',
        'spark.sql.session.timeZone': 'UTC',
      };
      await channel.call('Config', setRequest(settings), { timeoutMs: connectMs, signal });
    } catch (error) {
      channel.close();
      throw error;
    }
    const notify = (method: string, request: object) =>
      channel.call(method, request, { timeoutMs: connectMs }).catch(() => undefined);
    // Spark ends a session that has been idle for an hour, and local work can take longer.
    const beat = () => void notify('Config', { action: { get: { keys: [] } } });
    const connection = { channel, agent: address.agent, retryMs, notify };
    return new SparkSession(connection, setInterval(beat, heartbeatMs).unref());
  }

  async configure(settings: Readonly<Record<string, string>>, signal?: AbortSignal): Promise<void> {
    const request = setRequest(settings);
    await this.#retry(signal, (channel) => channel.call('Config', request, { signal }));
  }

  async setting(key: string, signal?: AbortSignal): Promise<string | undefined> {
    const request = { action: { get: { keys: [key] } } };
    const { pairs } = await this.#retry(signal, (channel) =>
      channel.call<{ pairs?: { value?: string }[] }>('Config', request, { signal }),
    );
    return pairs?.[0]?.value;
  }

  /** Streams a statement's rows in batches. Aborting, or leaving the loop, cancels its job. */
  sql<T = Row>(query: string, signal?: AbortSignal): AsyncGenerator<T[]> {
    return execute(this.connection, { root: { sql: { query } } }, signal) as AsyncGenerator<T[]>;
  }

  /** All of a statement's rows. Values are exact, as in `@mw/partitioned-store`. */
  async rows<T = Row>(query: string, signal?: AbortSignal): Promise<T[]> {
    const batches = [];
    for await (const batch of this.sql<T>(query, signal)) batches.push(batch);
    return batches.flat();
  }

  /** Makes exactly these files, which the cluster must see at the same paths, readable as a view. */
  async parquetView(name: string, files: readonly string[], signal?: AbortSignal): Promise<void> {
    // Spark reads each path as a glob, so escape the special characters.
    const paths = files.map((file) => `file://${resolve(file).replace(/[\\*?[\]{}]/g, '\\$&')}`);
    const view = {
      name: `\`${name.replaceAll('`', '``')}\``,
      replace: true,
      input: { read: { files: { format: 'parquet', paths } } },
    };
    const replies = execute(this.connection, { command: { view } }, signal);
    while (!(await replies.next()).done);
  }

  /** Sends a file to every executor, and gives its path from a task's working folder. */
  async addArtifact(content: Uint8Array, ending = '', signal?: AbortSignal): Promise<string> {
    // Spark refuses new content under an existing name, so the name is a hash of the content.
    const name = createHash('sha256').update(content).digest('hex').slice(0, 32) + ending;
    const [first, ...rest] = Array.from(
      { length: Math.ceil(content.length / UPLOAD_CHUNK) || 1 },
      (_, n) => {
        const data = content.subarray(n * UPLOAD_CHUNK, (n + 1) * UPLOAD_CHUNK);
        return { data, crc: crc32(data) };
      },
    );
    const start = { name: `files/${name}`, bytes: content.length, chunks: rest.length + 1, first };
    const opening =
      rest.length > 0 ? { start } : { small: { files: [{ name: start.name, content: first }] } };
    const requests = [opening, ...rest.map((chunk) => ({ chunk }))];
    const reply = await this.#retry(signal, (channel) =>
      channel.upload<Uploaded>('AddArtifacts', requests, { signal }),
    );
    if (!reply.receipts?.[0]?.intact)
      throw new MwError('SPARK_FAILED', 'a file was damaged on its way to Spark');
    return `${reply.serverSession}/${name}`;
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.connection.notify('ReleaseSession', {});
    this.connection.channel.close();
  }

  #retry<T>(signal: AbortSignal | undefined, call: (channel: Channel) => Promise<T>): Promise<T> {
    const { channel, retryMs } = this.connection;
    return withRetries(createBackoff(retryMs, signal), () => call(channel));
  }
}

/** Text as a Spark SQL string. */
export function sparkLiteral(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}
