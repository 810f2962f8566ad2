import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished, vi } from 'vitest';
import { folder } from './files';

const SERVER = `
  const { default: S3rver } = await import('@20minutes/s3rver');
  const server = new S3rver({ address: '127.0.0.1', port: 0, silent: true, directory: process.argv[1],
    allowMismatchedSignatures: true, configureBuckets: [{ name: 'bucket', configs: [] }] });
  process.stdout.write(String((await server.run()).port));`;

/**
 * An S3-compatible server on loopback with one bucket, `bucket`, for the running test. It stands
 * behind a proxy, which records each request and lets `meddle` answer one in its place.
 */
export async function startS3() {
  const child = spawn(
    process.execPath,
    ['--openssl-legacy-provider', '--input-type=module', '-e', SERVER, folder()],
    {
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const port = Number(String((await once(child.stdout, 'data'))[0]));
  const s3 = {
    endpoint: '',
    requests: [] as string[],
    mostAtOnce: 0,
    meddle: undefined as undefined | ((url: string, response, headers) => boolean),
    async put(objects: Record<string, string | Uint8Array>) {
      const left = Object.entries(objects);
      const upload = async () => {
        for (let next = left.pop(); next; next = left.pop()) {
          const key = next[0].split('/').map(encodeURIComponent).join('/');
          const response = await fetch(`http://127.0.0.1:${port}/bucket/${key}`, {
            method: 'PUT',
            body: next[1],
          });
          if (!response.ok) throw new Error(await response.text());
        }
      };
      await Promise.all([upload(), upload(), upload(), upload()]);
    },
    remove: (key: string) => fetch(`http://127.0.0.1:${port}/bucket/${key}`, { method: 'DELETE' }),
  };

  let open = 0;
  const proxy = createServer((incoming, response) => {
    const { url: path, method, headers } = incoming;
    s3.requests.push(path);
    s3.mostAtOnce = Math.max(s3.mostAtOnce, ++open);
    response.on('close', () => open--);
    if (s3.meddle?.(path, response, headers)) return;
    const onward = request({ host: '127.0.0.1', port, path, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  s3.endpoint = `http://127.0.0.1:${proxy.address().port}`;

  const env = {
    AWS_ACCESS_KEY_ID: 'S3RVER',
    AWS_SECRET_ACCESS_KEY: 'S3RVER',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  for (const [name, value] of Object.entries({
    ...env,
    AWS_PROFILE: undefined,
    AWS_SESSION_TOKEN: undefined,
  }))
    vi.stubEnv(name, value);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    proxy.close();
    proxy.closeAllConnections();
    child.kill();
    await once(child, 'exit');
  });
  return s3;
}
