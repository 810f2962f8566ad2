import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { onTestFinished } from 'vitest';
import { loadService } from '../src/client/messages.js';
import { SparkSession } from '../src/index.js';

export const batch = (id: string, ...ns: number[]) => ({
  id,
  batch: { rows: ns.length, arrow: tableToIPC(tableFromArrays({ n: Int32Array.from(ns) })) },
});
export const COMPLETE = { id: 'last', complete: {} };
export const replying =
  (...replies) =>
  (call) => {
    for (const reply of replies) call.write(reply);
    call.end();
  };

/** A stand-in for Spark on loopback. It notes every call that it answers by default. */
export async function serve(handlers, credentials = grpc.ServerCredentials.createInsecure()) {
  const server = new grpc.Server();
  const calls = [];
  const noted = (name) => (call, done) =>
    done(null, calls.push({ name, ...call.request, headers: call.metadata.getMap() }) && {});
  const plain = ['Config', 'Interrupt', 'ReleaseExecute', 'ReleaseSession'].map((name) => [
    name,
    noted(name),
  ]);
  server.addService(loadService(), { ...Object.fromEntries(plain), ...handlers });
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
  onTestFinished(() => server.forceShutdown());
  return { server, calls, port, url: `sc://127.0.0.1:${port}` };
}

export async function open(url: string, options?) {
  const session = await SparkSession.open(url, options);
  onTestFinished(() => session.close());
  return session;
}
