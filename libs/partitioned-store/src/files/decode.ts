/** Bytes to text. Bytes that are not of their encoding are an error, and never U+FFFD. */
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { MwError } from '../errors.js';

interface DecodeOptions {
  /** The default is UTF-8. */
  readonly encoding?: string;
  /** The bytes start inside a file, where U+FEFF is text and no byte-order mark. */
  readonly midFile?: boolean;
  /** For the error. */
  readonly file?: string;
  readonly hint?: string;
}

/** A byte-order mark outranks `declared`, as it does in every editor. */
export function encodingOf(start: Uint8Array, declared = 'utf-8'): string {
  return getBOMEncoding(start) ?? declared;
}

/** Yields the text of each chunk. A character may be split between two. */
export async function* decodeChunks(
  chunks: Iterable<Buffer> | AsyncIterable<Buffer>,
  { encoding, midFile = false, file, hint }: DecodeOptions = {},
): AsyncGenerator<string> {
  // The East Asian encodings are slow to load, and most files declare none.
  const Decoder = encoding ? (await import('@exodus/bytes/encoding.js')).TextDecoder : TextDecoder;
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  const decode = (chunk?: Buffer) => {
    decoder ??= new Decoder(chunk && !midFile ? encodingOf(chunk, encoding) : encoding, {
      fatal: true,
      ignoreBOM: midFile,
    });
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (cause) {
      const problem = `the file is not ${decoder.encoding.toUpperCase()} text`;
      throw new MwError('BAD_ENCODING', problem, { file, hint, cause });
    }
  };
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}
