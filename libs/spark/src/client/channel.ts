/** The gRPC calls of Spark Connect, with their failures as ours. */
import { fileURLToPath } from 'node:url';
import * as grpc from '@grpc/grpc-js';
import { loadSync, type ServiceDefinition } from '@grpc/proto-loader';
import { MwError } from '@mw/partitioned-store';
import { withoutSecrets, type Address } from './address.js';

export interface Channel {
  readonly call: <T>(method: string, request: object) => Promise<T>;
  readonly upload: <T>(method: string, requests: Iterable<object>) => Promise<T>;
  readonly stream: <T>(method: string, request: object, signal?: AbortSignal) => AsyncGenerator<T>;
  readonly close: () => void;
}

export function loadService(): ServiceDefinition {
  // Built, this code is one folder nearer to the package's root.
  const path = import.meta.url.endsWith('.ts')
    ? '../../proto/connect.proto'
    : '../proto/connect.proto';
  const definitions = loadSync(fileURLToPath(new URL(path, import.meta.url)), { longs: Number });
  return definitions['spark.connect.SparkConnectService'] as ServiceDefinition;
}

const CALL_MS = 60_000;

export function openChannel(address: Address, ca: Buffer | undefined, waitMs: number): Channel {
  const service = loadService();
  const credentials = address.tls
    ? grpc.credentials.createSsl(ca)
    : grpc.credentials.createInsecure();
  const client = new grpc.Client(address.target, credentials, {
    'grpc.max_receive_message_length': -1,
    // A server that vanishes is noticed by its silence. Spark allows a ping every five minutes.
    'grpc.keepalive_time_ms': 300_000,
  });
  const metadata = grpc.Metadata.fromHttp2Headers(address.headers);
  let reached = false;
  // The cause is left out, because it could hold a token.
  const failure = ({ code, details }: grpc.ServiceError) => {
    const text = withoutSecrets(details, address);
    if (code === grpc.status.UNAUTHENTICATED || code === grpc.status.PERMISSION_DENIED)
      return new MwError('SPARK_REFUSED', `Spark at ${address.target} refused us: ${text}`, {
        hint: 'Check the token.',
      });
    if (!reached) {
      return new MwError('SPARK_UNREACHABLE', `cannot reach Spark at ${address.target}: ${text}`, {
        hint: `Check that Spark Connect listens there, ${address.tls ? 'with' : 'without'} TLS.`,
      });
    }
    const lost =
      [grpc.status.UNAVAILABLE, grpc.status.CANCELLED].includes(code) ||
      text.includes('RST_STREAM');
    return lost ? connectionLost(text) : new MwError('SPARK_FAILED', `Spark: ${text}`);
  };
  const codecOf = (name: string) => {
    const { path, requestSerialize, responseDeserialize } = service[
      name
    ] as ServiceDefinition[string];
    return [path, requestSerialize, responseDeserialize] as const;
  };
  const answer = <T>(start: (done: grpc.requestCallback<object>) => void) =>
    new Promise<T>((resolve, reject) =>
      start((error, reply) => {
        if (error) return reject(failure(error));
        reached = true;
        resolve(reply as T);
      }),
    );
  const limit = () => ({ deadline: Date.now() + (reached ? CALL_MS : waitMs) });

  return {
    call: (method, request) =>
      answer((done) =>
        client.makeUnaryRequest(...codecOf(method), request, metadata, limit(), done),
      ),
    upload: (method, requests) =>
      answer((done) => {
        const call = client.makeClientStreamRequest(...codecOf(method), metadata, limit(), done);
        for (const request of requests) call.write(request);
        call.end();
      }),
    async *stream<T>(method: string, request: object, signal?: AbortSignal) {
      signal?.throwIfAborted();
      const call = client.makeServerStreamRequest(...codecOf(method), request, metadata);
      const cancel = () => call.cancel();
      // Cancelling a call that nobody reads any more is an error event.
      call.on('error', () => undefined);
      signal?.addEventListener('abort', cancel);
      try {
        yield* call as AsyncIterable<T>;
      } catch (error) {
        signal?.throwIfAborted();
        throw failure(error as grpc.ServiceError);
      } finally {
        signal?.removeEventListener('abort', cancel);
        cancel();
      }
    },
    close: () => client.close(),
  };
}

export function connectionLost(why: string): MwError {
  return new MwError(
    'SPARK_LOST',
    `the connection to Spark was lost before the result was whole: ${why}`,
  );
}
