import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP proxy on loopback to another port there, whose connections a test can break. */
export async function startProxy(target: number) {
  const sockets = new Set<Socket>();
  const state = { refusing: false, refused: 0, accepted: 0, dropNextRequest: false };
  const drop = () => sockets.forEach((socket) => socket.resetAndDestroy());
  const server = createServer((client) => {
    if (state.refusing) {
      state.refused++;
      return client.destroy();
    }
    state.accepted++;
    const upstream = connect(target, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(from);
      from.on('error', () => undefined);
      from.on('close', () => sockets.delete(from) && to.destroy());
    }
    upstream.on('data', (bytes) => client.write(bytes));
    client.on('data', (bytes) => {
      if (!state.dropNextRequest) return upstream.write(bytes);
      state.dropNextRequest = false;
      return drop();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    drop();
    server.close();
  });
  return Object.assign(state, {
    port: (server.address() as AddressInfo).port,
    /** Resets every open connection. */
    drop,
    /** Lets every open connection lose all that is sent on it, and tells neither side. */
    silence: () => sockets.forEach((socket) => socket.removeAllListeners('data')),
  });
}
