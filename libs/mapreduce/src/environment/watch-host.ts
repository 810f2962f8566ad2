/**
 * Records a job's use of random numbers and of the host. Every function of a module is watched
 * unless it is known to be harmless, so functions that a later Node adds are watched too.
 */
import childProcess from 'node:child_process';
import crypto from 'node:crypto';
import { Socket } from 'node:net';
import os from 'node:os';
import { functionsOf, intercept, interceptValue } from './intercept.js';
import type { Recorder } from './recorder.js';

const PURE_CRYPTO =
  /^(hash|create(Hash|Hmac|Cipheriv|Decipheriv|\w+Key)|getHashes|timingSafeEqual|verify|(hkdf|pbkdf2|scrypt)(Sync)?)$/;
const HARMLESS_PROCESS =
  /^(_.*|env|cwd|std(out|err)|exit\w*|nextTick|emit\w*|getBuiltinModule|domain|\w*[sS]ourceMaps\w*|\w+Deprecation)$/;
/** These stay the same on one host, so a job that reads them is stale only when they change. */
const CONSTANT_PROCESS = /^(platform|arch|versions?|release|features|config|execPath)$/;

export function watchHost(recorder: Recorder): void {
  const { noteVolatile, noteRead } = recorder;
  const watch = (label: string, owner: object, names = functionsOf(owner)) => {
    for (const name of names) intercept(owner, name, (_, self) => noteVolatile(label + name, self));
  };

  // The engine never calls `Math.random`, so every call is the job's.
  intercept(Math, 'random', () => noteVolatile('Math.random'));
  const nondeterministic = functionsOf(crypto).filter((name) => !PURE_CRYPTO.test(name));
  watch('crypto.', crypto, nondeterministic);
  watch('crypto.', crypto.webcrypto, ['getRandomValues', 'randomUUID']);
  watch('crypto.subtle.', crypto.subtle, ['generateKey']);
  watch('os.', os);
  watch('', globalThis, ['fetch']);
  for (const name of ['performance', 'navigator', 'localStorage'])
    interceptValue(globalThis, name, (self) => noteVolatile(name, self));
  const temporal = Reflect.get(globalThis, 'Temporal') as { Now: object } | undefined;
  if (temporal) watch('Temporal.Now.', temporal.Now, Object.getOwnPropertyNames(temporal.Now));

  // What these read can't be recorded. The engine uses none of them in a task.
  for (const name of functionsOf(childProcess))
    intercept(childProcess, name, () => noteVolatile(`child_process.${name}`));
  intercept(Socket.prototype, 'connect', () => noteVolatile('the network'));
  intercept(process, 'dlopen', () => noteVolatile('a native module'));
  process.on('worker', () => noteVolatile('a thread of its own'));

  intercept(process, 'cwd', (_, self) => noteRead('process', 'cwd', self));
  for (const name of Object.keys(process).filter((each) => !HARMLESS_PROCESS.test(each))) {
    const value: unknown = Reflect.getOwnPropertyDescriptor(process, name)?.value;
    if (typeof value === 'function') {
      // Some have functions of their own, such as `hrtime.bigint`.
      watch(`process.${name}.`, value);
      watch('process.', process, [name]);
    } else if (CONSTANT_PROCESS.test(name))
      interceptValue(process, name, (self) => noteRead('process', name, self));
    else interceptValue(process, name, (self) => noteVolatile(`process.${name}`, self));
  }
  watchVariables(recorder);
}

function watchVariables({ noteRead, noteVolatile }: Recorder): void {
  const noting = <T>(act: (variables: object, name: string | symbol) => T) =>
    function trap(variables: object, name: string | symbol): T {
      // TZ always holds the job's zone.
      if (typeof name === 'string' && name !== 'TZ') noteRead('env', name, trap as () => T);
      return act(variables, name);
    };
  process.env = new Proxy(process.env, {
    get: noting((variables, name): unknown => Reflect.get(variables, name)),
    has: noting(Reflect.has),
    getOwnPropertyDescriptor: noting(Reflect.getOwnPropertyDescriptor),
    ownKeys: function list(variables) {
      noteVolatile('all of process.env', list as () => unknown);
      return Reflect.ownKeys(variables);
    },
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}
