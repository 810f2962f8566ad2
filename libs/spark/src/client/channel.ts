/**
 * The gRPC calls of one Spark Connect session. It does not retry, and turns failures into
 * `MwError`s.
 */
import { randomUUID } from 'node:crypto';
import * as grpc from '@grpc/grpc-js';
import { MwError } from '@mw/partitioned-store';
import type { Address } from './address.js';
import { callError } from './errors.js';
import { chainText, errorIdOf, loadService, type ErrorChain } from './messages.js';

/** What cancels a call: a signal or a time-out. */
export interface CallLimits {
  readonly signal?: AbortSignal;
  /** The default is a minute. */
  readonly timeoutMs?: number;
}

const DETAILS = 'FetchErrorDetails';

type Call = grpc.ClientUnaryCall | grpc.ClientWritableStream<object>;

export class Channel {
  readonly #service = loadService();
  readonly #metadata: grpc.Metadata;
  readonly #running = new Set<Pick<Call, 'cancel'>>();
  /**
   * Sent with every request. Given `serverSession`, a Spark that was restarted refuses the request.
   * It would otherwise run it in a new session, without our settings.
   */
  readonly #identity: { session: string; user: { id: string }; serverSession?: string };
  #client: grpc.Client | undefined;
  #reached = false;
  #closed = false;

  constructor(
    private readonly address: Address,
    private readonly ca: Buffer | undefined,
  ) {
    this.#metadata = grpc.Metadata.fromHttp2Headers(address.headers);
    this.#identity = { session: randomUUID(), user: { id: address.user } };
  }

  call<T>(method: string, request: object, limits: CallLimits = {}): Promise<T> {
    const message = { ...this.#identity, ...request };
    return this.#answer(method, limits, (options, done) =>
      this.#connect().makeUnaryRequest(
        ...this.#codec(method),
        message,
        this.#metadata,
        options,
        done,
      ),
    );
  }

  upload<T>(method: string, requests: Iterable<object>, limits: CallLimits): Promise<T> {
    return this.#answer(method, limits, (options, done) => {
      const codec = this.#codec(method);
      const call = this.#connect().makeClientStreamRequest(...codec, this.#metadata, options, done);
      for (const request of requests) call.write({ ...this.#identity, ...request });
      return call.end();
    });
  }

  async *stream<T>(method: string, request: object, signal?: AbortSignal): AsyncGenerator<T> {
    signal?.throwIfAborted();
    const message = { ...this.#identity, ...request };
    const codec = this.#codec(method);
    const call = this.#connect().makeServerStreamRequest(...codec, message, this.#metadata);
    // Cancelling a call that nobody reads any more is an error event.
    call.on('error', () => undefined);
    const untrack = this.#track(call, signal);
    try {
      yield* call as AsyncIterable<T>;
    } catch (error) {
      throw await this.#failure(method, error as grpc.ServiceError, signal);
    } finally {
      untrack();
      call.cancel();
    }
  }

  close(): void {
    this.#closed = true;
    this.#disconnect();
  }

  #connect(): grpc.Client {
    if (this.#closed) throw new MwError('SPARK_LOST', 'this Spark session has been closed');
    const { target, tls } = this.address;
    if (this.#client) return this.#client;
    const credentials = tls
      ? grpc.credentials.createSsl(this.ca)
      : grpc.credentials.createInsecure();
    return (this.#client = new grpc.Client(target, credentials, {
      'grpc.max_receive_message_length': -1,
      // A new client must not reuse the socket of a closed client.
      'grpc.use_local_subchannel_pool': 1,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 5000,
    }));
  }

  /** Calls that are running fail as on a broken connection. The next call connects anew. */
  #disconnect(): void {
    for (const call of this.#running) call.cancel();
    this.#client?.close();
    this.#client = undefined;
  }

  #codec(method: string) {
    const { path, requestSerialize, responseDeserialize } = this.#service[
      method
    ] as grpc.MethodDefinition<object, object>;
    return [path, requestSerialize, responseDeserialize] as const;
  }

  #track(call: Pick<Call, 'cancel'>, signal: AbortSignal | undefined): () => void {
    const cancel = () => call.cancel();
    this.#running.add(call);
    signal?.addEventListener('abort', cancel);
    return () => {
      this.#running.delete(call);
      signal?.removeEventListener('abort', cancel);
    };
  }

  async #answer<T>(
    method: string,
    { signal, timeoutMs = 60_000 }: CallLimits,
    start: (options: grpc.CallOptions, done: grpc.requestCallback<object>) => Call,
  ): Promise<T> {
    signal?.throwIfAborted();
    const [error, reply] = await new Promise<Parameters<grpc.requestCallback<object>>>((settle) => {
      const call = start({ deadline: Date.now() + timeoutMs }, (...outcome) => {
        untrack();
        settle(outcome);
      });
      const untrack = this.#track(call, signal);
    });
    // A connection can die silently, as when a firewall drops it. A time-out is the only sign.
    if (error?.code === grpc.status.DEADLINE_EXCEEDED) this.#disconnect();
    if (error) throw await this.#failure(method, error, signal);
    this.#reached = true;
    this.#identity.serverSession ??= (reply as { serverSession?: string }).serverSession;
    return reply as T;
  }

  async #failure(
    method: string,
    error: grpc.ServiceError,
    signal: AbortSignal | undefined,
  ): Promise<MwError> {
    signal?.throwIfAborted();
    let { details } = error;
    try {
      const id = method === DETAILS ? undefined : errorIdOf(error);
      if (id !== undefined)
        details = chainText(await this.call<ErrorChain>(DETAILS, { id }, { signal })) || details;
    } catch {
      // Use the shortened text that came with the error.
    }
    return callError({ code: error.code, details }, this.address, this.#reached);
  }
}
