/** Runs one statement on Spark, and resumes its result after a broken connection. */
import { randomUUID } from 'node:crypto';
import type { Row } from '@mw/partitioned-store';
import type { Channel } from './channel.js';
import { Disconnected, incompleteResult, SparkError } from './errors.js';
import { createBackoff } from './retry.js';

interface Reply {
  readonly id: string;
  readonly batch?: { readonly rows?: number; readonly arrow: Uint8Array };
  readonly complete?: object;
}

/** What a statement needs from its session. */
export interface Connection {
  readonly channel: Channel;
  readonly agent: string;
  readonly retryMs: number;
  /** Makes a call whose answer we don't need. It is tried once, and never fails. */
  readonly notify: (method: string, request: object) => Promise<unknown>;
}

/** Streams a plan's rows in batches. Aborting, or leaving the loop, cancels its job. */
export async function* execute(
  connection: Connection,
  plan: object,
  signal: AbortSignal | undefined,
): AsyncGenerator<Row[]> {
  const { rowsOf } = await import('./arrow.js');
  const { notify } = connection;
  const operation = randomUUID();
  let complete = false;
  try {
    for await (const { id, batch } of replies(connection, operation, plan, signal)) {
      if (!batch) continue;
      const rows = rowsOf(batch.arrow);
      if (rows.length !== (batch.rows ?? 0)) throw incompleteResult('a batch is cut short');
      yield rows;
      // Spark keeps each reply until it is released, in case it must send it again.
      void notify('ReleaseExecute', { operation, until: { reply: id } });
    }
    complete = true;
  } finally {
    if (!complete) await notify('Interrupt', { operation, by: 'OPERATION' });
    await notify('ReleaseExecute', { operation, all: {} });
  }
}

/**
 * Yields each reply once, in order, until Spark says that the result is complete. If the stream
 * ends earlier, it is resumed after the last reply. Spark closes long streams, and connections can
 * break.
 */
async function* replies(
  { channel, agent, retryMs }: Connection,
  operation: string,
  plan: object,
  signal: AbortSignal | undefined,
): AsyncGenerator<Reply> {
  const start = { operation, plan, client: agent, choices: [{ resumable: { on: true } }] };
  const backoff = createBackoff(retryMs, signal);
  let sent = false;
  let after: string | undefined;
  for (;;) {
    const stream = sent
      ? channel.stream<Reply>('ReattachExecute', { operation, after }, signal)
      : channel.stream<Reply>('ExecutePlan', start, signal);
    const opened = { at: performance.now(), after };
    sent = true;
    try {
      for await (const reply of stream) {
        after = reply.id;
        backoff.reset();
        yield reply;
        if (reply.complete) return;
      }
      if (after === opened.after && performance.now() - opened.at < 1000)
        throw new Disconnected('the server keeps closing it');
      backoff.reset();
    } catch (error) {
      // With no reply yet, we can't know if the plan arrived. Its id keeps it from running twice.
      const answer = after === undefined && error instanceof SparkError ? error.errorClass : '';
      if (answer === 'INVALID_HANDLE.OPERATION_NOT_FOUND') sent = false;
      const askAgain = !sent || answer === 'INVALID_HANDLE.OPERATION_ALREADY_EXISTS';
      await backoff.wait(askAgain ? new Disconnected('the statement did not get through') : error);
    }
  }
}
