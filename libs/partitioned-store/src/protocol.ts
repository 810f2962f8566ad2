/** Which Delta features we honour. Any other is refused by name, never ignored. */
import { MwError } from './errors.js';
import type { Metadata, Protocol } from './log.js';

/** What we write: the plainest protocol, which every Delta reader opens. */
export const OUR_PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };

export function checkReadable(dir: string, protocol: Protocol): void {
  if (protocol.minReaderVersion === 1) return;
  refuse(dir, 'read', protocol.readerFeatures ?? ['columnMapping']);
}

export function checkWritable(dir: string, protocol: Protocol, metadata: Metadata): void {
  if (protocol.minWriterVersion > OUR_PROTOCOL.minWriterVersion) {
    refuse(dir, 'write', protocol.writerFeatures ?? [`version ${protocol.minWriterVersion}`]);
  }
  if (metadata.configuration['delta.appendOnly'] === 'true') refuse(dir, 'write', ['appendOnly']);
  if (/"delta\.invariants"|"nullable":\s*false/.test(metadata.schemaString)) {
    refuse(dir, 'write', ['invariants']);
  }
}

function refuse(dir: string, verb: string, features: readonly string[]): never {
  const problem = `cannot ${verb} a Delta table that uses ${features.join(', ')}`;
  throw new MwError('UNSUPPORTED_FEATURE', problem, { file: dir });
}
