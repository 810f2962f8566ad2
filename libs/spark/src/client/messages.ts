/** The messages of `connect.proto`. */
import { fileURLToPath } from 'node:url';
import type { ServiceError } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import type { MessageTypeDefinition, PackageDefinition } from '@grpc/proto-loader';
import type { ServiceDefinition } from '@grpc/proto-loader';

let definitions: PackageDefinition | undefined;

function definitionOf(name: string) {
  // In `dist`, this code is one folder nearer to the package's root.
  const path = import.meta.url.endsWith('.ts')
    ? '../../proto/connect.proto'
    : '../proto/connect.proto';
  definitions ??= loadSync(fileURLToPath(new URL(path, import.meta.url)), { longs: Number });
  return definitions[`spark.connect.${name}`];
}

export const loadService = () => definitionOf('SparkConnectService') as ServiceDefinition;

export const messageType = <T extends object>(name: string) =>
  definitionOf(name) as unknown as MessageTypeDefinition<T, T>;

interface Status {
  readonly details?: readonly { readonly type: string; readonly value: Buffer }[];
}

/** The id under which Spark keeps the whole text of an error. The error itself has 2,048 characters at most. */
export function errorIdOf({ metadata }: ServiceError): string | undefined {
  const [bytes] = metadata.get('grpc-status-details-bin');
  if (!Buffer.isBuffer(bytes)) return undefined;
  const { details = [] } = messageType<Status>('Status').deserialize(bytes);
  const info = details.find(({ type }) => type.endsWith('/google.rpc.ErrorInfo'));
  const infoType = messageType<{ facts?: Record<string, string> }>('ErrorInfo');
  return info && infoType.deserialize(info.value).facts?.errorId;
}

/** An error and its causes, as `FetchErrorDetails` gives them. */
export interface ErrorChain {
  readonly errors?: readonly { readonly message?: string }[];
}

/** The messages of an error and its causes. One that an earlier message quotes is not repeated. */
export function chainText({ errors = [] }: ErrorChain): string {
  let text = '';
  for (const { message = '' } of errors)
    if (!text.includes(message)) text += text ? `\nCaused by: ${message}` : message;
  return text;
}
