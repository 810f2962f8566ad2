import { createHash, randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { crc32 } from 'node:zlib';
import { MwError, type Row } from '@mw/partitioned-store';
import { parseAddress } from './address.js';
import { connectionLost, openChannel, type Channel } from './channel.js';

/** How to connect. */
export interface SessionOptions {
  /** Certificates to trust, in PEM, in place of the system's. */
  readonly ca?: Buffer;
  /** How long the server has to answer at first. The default is 8 seconds. */
  readonly connectMs?: number;
}

interface Reply {
  readonly id: string;
  readonly batch?: { readonly rows?: number; readonly arrow: Uint8Array };
  readonly complete?: object;
}

const UPLOAD_CHUNK = 1 << 20;

/** A Spark Connect session. Its views, settings and artifacts are its own, and go when it is closed. */
export class SparkSession {
  private constructor(
    private readonly channel: Channel,
    private readonly who: { readonly session: string; readonly user: { readonly id: string } },
    private readonly client: string,
  ) {}

  /** @param url Such as `sc://host:15002`, or `sc://host:443/;use_ssl=true;token=...`. */
  static async open(
    url: string,
    { ca, connectMs = 8000 }: SessionOptions = {},
  ): Promise<SparkSession> {
    const address = parseAddress(url);
    const channel = openChannel(address, ca, connectMs);
    const session = new SparkSession(
      channel,
      { session: randomUUID(), user: { id: address.user } },
      address.agent,
    );
    try {
      // Spark would otherwise replace `${...}` even inside a string.
      await session.configure({
        'spark.sql.variable.substitute': 'false',
        'spark.sql.session.timeZone': 'UTC',
      });
    } catch (error) {
      channel.close();
      throw error;
    }
    return session;
  }

  async configure(settings: Readonly<Record<string, string>>): Promise<void> {
    const pairs = Object.entries(settings).map(([key, value]) => ({ key, value }));
    await this.channel.call('Config', { ...this.who, action: { set: { pairs } } });
  }

  async setting(key: string): Promise<string | undefined> {
    const request = { ...this.who, action: { get: { keys: [key] } } };
    return (await this.channel.call<{ pairs?: { value?: string }[] }>('Config', request)).pairs?.[0]
      ?.value;
  }

  /** Streams a statement's rows in batches. Aborting, or leaving the loop, cancels its job. */
  sql<T = Row>(query: string, signal?: AbortSignal): AsyncGenerator<T[]> {
    return this.#execute({ root: { sql: { query } } }, signal) as AsyncGenerator<T[]>;
  }

  /** All of a statement's rows. Values are exact, as in `@mw/partitioned-store`. */
  async rows<T = Row>(query: string, signal?: AbortSignal): Promise<T[]> {
    const batches = [];
    for await (const batch of this.sql<T>(query, signal)) batches.push(batch);
    return batches.flat();
  }

  /** Makes exactly these files, which the cluster must see at the same paths, readable as a view. */
  async parquetView(name: string, files: readonly string[], signal?: AbortSignal): Promise<void> {
    // Spark takes each path for a glob.
    const paths = files.map((file) => `file://${resolve(file).replace(/[\\*?[\]{}]/g, '\\$&')}`);
    const view = {
      name: `\`${name.replaceAll('`', '``')}\``,
      replace: true,
      input: { read: { files: { format: 'parquet', paths } } },
    };
    const replies = this.#execute({ command: { view } }, signal);
    while (!(await replies.next()).done);
  }

  /** Sends a file to every executor, and gives its path from a task's working folder. */
  async addArtifact(content: Uint8Array, ending = ''): Promise<string> {
    // Spark refuses other content under a name that it has.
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
    const requests = [opening, ...rest.map((chunk) => ({ chunk }))].map((part) => ({
      ...this.who,
      ...part,
    }));
    const reply = await this.channel.upload<{
      receipts?: { intact?: boolean }[];
      serverSession: string;
    }>('AddArtifacts', requests);
    if (!reply.receipts?.[0]?.intact)
      throw new MwError('SPARK_FAILED', 'a file was damaged on its way to Spark');
    return `${reply.serverSession}/${name}`;
  }

  async close(): Promise<void> {
    await this.#tell('ReleaseSession', {});
    this.channel.close();
  }

  /** For calls that only tidy up. A server that is gone has nothing left to tidy. */
  #tell(method: string, request: object): Promise<unknown> {
    return this.channel.call(method, { ...this.who, ...request }).catch(() => undefined);
  }

  /** Only the server's word that a result is complete ends it. Spark closes a long stream, to be reattached. */
  async *#execute(plan: object, signal: AbortSignal | undefined): AsyncGenerator<Row[]> {
    const { rowsOf } = await import('./arrow.js');
    const operation = randomUUID();
    const request = {
      ...this.who,
      operation,
      plan,
      client: this.client,
      choices: [{ resumable: { on: true } }],
    };
    let [complete, after] = [false, undefined as string | undefined];
    try {
      for (
        let [replies, empty] = [this.channel.stream<Reply>('ExecutePlan', request, signal), 0];
        !complete;
      ) {
        const began = performance.now();
        for await (const reply of replies) {
          [after, complete, empty] = [reply.id, reply.complete !== undefined, 0];
          if (!reply.batch) continue;
          const rows = rowsOf(reply.batch.arrow);
          if (rows.length !== (reply.batch.rows ?? 0)) throw connectionLost('a batch is cut short');
          yield rows;
          void this.#tell('ReleaseExecute', { operation, until: { reply: after } });
        }
        if (performance.now() - began < 1000 && ++empty > 3)
          throw connectionLost('the server keeps closing it');
        replies = this.channel.stream<Reply>(
          'ReattachExecute',
          { ...this.who, operation, after },
          signal,
        );
      }
    } finally {
      if (!complete) await this.#tell('Interrupt', { operation, by: 'OPERATION' });
      await this.#tell('ReleaseExecute', { operation, all: {} });
    }
  }
}

/** Text as a Spark SQL string. */
export function sparkLiteral(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}
