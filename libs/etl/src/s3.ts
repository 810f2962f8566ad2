/** Objects in S3, through the official SDK and its chain of credentials. Loaded only when used. */
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { GetObjectCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { MwError, systemCode } from '@mw/partitioned-store';
import picomatch from 'picomatch';
import type { FileRef } from './bytes.js';

const ATTEMPTS = 5;

export interface S3Settings {
  readonly endpoint?: string;
  readonly region?: string;
  readonly signal?: AbortSignal;
}

async function connect({ endpoint, region }: S3Settings): Promise<S3Client> {
  const custom = endpoint ?? process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL;
  const settings = {
    endpoint,
    // Other servers rarely have a host name for each bucket.
    forcePathStyle: custom !== undefined,
    followRegionRedirects: true,
    maxAttempts: ATTEMPTS,
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
  };
  const client = new S3Client({ ...settings, region });
  // With no region anywhere, S3 itself redirects to the bucket's.
  return client.config.region().then(
    () => client,
    () => new S3Client({ ...settings, region: 'us-east-1' }),
  );
}

/** The object at a URL, those under it as a folder, or those that it matches as a glob. */
export async function listObjects(url: string, settings: S3Settings): Promise<FileRef[]> {
  const [, bucket = '', pattern = ''] = /^s3:\/\/([^/]*)\/?(.*)$/s.exec(url) ?? [];
  const wildcard = pattern.search(/[*?[{]/);
  const folder = pattern.replace(/([^/])$/, '$1/');
  const isMatch = wildcard < 0 ? undefined : picomatch(pattern, { nocase: true });
  const wanted = (key: string) =>
    key === pattern || key.startsWith(folder) || isMatch?.(key) === true;

  const { signal } = settings;
  const client = await connect(settings);
  const objects: FileRef[] = [];
  try {
    const pages = paginateListObjectsV2(
      { client },
      { Bucket: bucket, Prefix: wildcard < 0 ? pattern : pattern.slice(0, wildcard) },
      { abortSignal: signal },
    );
    for await (const { Contents = [] } of pages) {
      for (const { Key: key = '', ETag: tag, Size: size = 0 } of Contents) {
        if (!wanted(key) || /\/$|(^|\/)\.[^/]*$|_\$folder\$$/.test(key)) continue;
        const path = `s3://${bucket}/${key}`;
        const request = { Bucket: bucket, Key: key, IfMatch: tag };
        const fetch = (scratch: string) =>
          download(client, request, size, join(scratch, randomUUID()), signal).catch(
            explain(path, signal),
          );
        objects.push({
          path,
          location: '',
          remote: { stamp: `${size}:${tag ?? randomUUID()}`, fetch },
        });
      }
    }
  } catch (error) {
    explain(url, signal)(error);
  }
  return objects;
}

/** The SDK retries a request, but not a body that breaks off. */
async function download(
  client: S3Client,
  request: GetObjectCommand['input'],
  size: number,
  target: string,
  signal: AbortSignal | undefined,
): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const { Body, ETag } = await client.send(new GetObjectCommand(request), {
      abortSignal: signal,
    });
    const file = createWriteStream(target);
    try {
      await pipeline(Body as Readable, file, { signal });
    } catch (error) {
      if (attempt < ATTEMPTS && !signal?.aborted && systemCode(error) !== 'ENOSPC') continue;
      throw error;
    }
    // Not every server honours If-Match.
    if (file.bytesWritten === size && (ETag ?? request.IfMatch) === request.IfMatch) return target;
    throw Object.assign(new Error(), { name: 'PreconditionFailed' });
  }
}

function explain(file: string, signal: AbortSignal | undefined) {
  return (cause: unknown): never => {
    signal?.throwIfAborted();
    const { name, message } = cause as Error;
    if (name === 'PreconditionFailed' || name === 'NoSuchKey') {
      throw new MwError('FILE_CHANGED', 'the object changed while it was read', {
        file,
        hint: 'Nothing was loaded. Build again.',
      });
    }
    const hint =
      name === 'CredentialsProviderError'
        ? 'Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'
        : "Check the bucket, the credentials, and the source's `endpoint` and `region`.";
    throw new MwError('S3', `S3 failed: ${name}: ${message}`, { file, hint, cause });
  };
}
