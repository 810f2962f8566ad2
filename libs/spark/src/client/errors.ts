/** Turns failed gRPC calls into `MwError`s. None keeps its cause, which could contain a token. */
import { status, type ServiceError } from '@grpc/grpc-js';
import { MwError } from '@mw/partitioned-store';
import { withoutSecrets, type Address } from './address.js';

/** The connection broke. The session and its statements may still be there, so it is worth trying again. */
export class Disconnected extends MwError {
  constructor(why: string) {
    super('SPARK_LOST', `the connection to Spark was lost: ${why}`);
  }
}

/** Spark itself answered with an error. */
export class SparkError extends MwError {
  constructor(
    /** Such as `INVALID_HANDLE.OPERATION_NOT_FOUND`. It is empty if the error has none. */
    readonly errorClass: string,
    text: string,
  ) {
    const isLost = errorClass.startsWith('INVALID_HANDLE.');
    super(isLost ? 'SPARK_LOST' : 'SPARK_FAILED', `Spark: ${text}`, {
      hint: isLost
        ? 'Spark was restarted, or heard nothing from this machine for too long. Start again.'
        : undefined,
    });
  }
}

/** For a result that can't be completed by trying again. */
export function incompleteResult(why: string): MwError {
  return new MwError('SPARK_LOST', `Spark's result is incomplete: ${why}`);
}

const BROKEN = [status.UNAVAILABLE, status.CANCELLED, status.DEADLINE_EXCEEDED];

/** @param reached Whether the server has ever answered. If not, the address is the likely fault. */
export function callError(
  { code, details }: Pick<ServiceError, 'code' | 'details'>,
  address: Address,
  reached: boolean,
): MwError {
  const text = withoutSecrets(details, address);
  if (code === status.UNAUTHENTICATED || code === status.PERMISSION_DENIED) {
    return new MwError('SPARK_REFUSED', `Spark at ${address.target} refused the request: ${text}`, {
      hint: 'Check the token.',
    });
  }
  if (!reached) {
    return new MwError('SPARK_UNREACHABLE', `cannot reach Spark at ${address.target}: ${text}`, {
      hint: `Check that Spark Connect listens there, ${address.tls ? 'with' : 'without'} TLS.`,
    });
  }
  const errorClass = /^\[([A-Z_.]+)\]/.exec(details)?.[1] ?? '';
  const isBroken =
    BROKEN.includes(code) ||
    details.startsWith('Received RST_STREAM') ||
    // Spark ends a stream in this way when an earlier attempt to reattach reaches it late.
    errorClass === 'INVALID_CURSOR.DISCONNECTED';
  return isBroken ? new Disconnected(text) : new SparkError(errorClass, text);
}
