/** Where a database is, and how to connect to it. No message here quotes the URL. */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';

/** The values of PostgreSQL's `sslmode`. MySQL's have the same meanings under other names. */
type TlsMode = 'disable' | 'prefer' | 'require' | 'verify-ca' | 'verify-full';

/** A database on a server. What the URL leaves out is undefined. */
export interface ServerAddress {
  readonly kind: 'postgres' | 'mysql';
  readonly host?: string;
  readonly port?: number;
  readonly user?: string;
  readonly password?: string;
  readonly database?: string;
  readonly tls: TlsMode;
  /** The URL's parameters, under the names in {@link PARAMETERS}. */
  readonly parameters: Readonly<Partial<Record<string, string>>>;
}

/** A database on a server, or in a file. */
export type Address = ServerAddress | { readonly kind: 'sqlite'; readonly path: string };

const KINDS: Partial<Record<string, ServerAddress['kind']>> = {
  postgres: 'postgres',
  postgresql: 'postgres',
  mysql: 'mysql',
  mariadb: 'mysql',
};

const SHARED = ['host', 'port', 'user', 'password', 'connect_timeout'];
const TLS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'];
const PARAMETERS = {
  postgres: [...SHARED, ...TLS, 'options', 'application_name', 'channel_binding'],
  mysql: [...SHARED, ...TLS, 'socket'],
};

const OTHER_NAMES = new Map([
  ['ssl', 'sslmode'],
  ['ssl-mode', 'sslmode'],
  ['ssl-ca', 'sslrootcert'],
  ['ssl-cert', 'sslcert'],
  ['ssl-key', 'sslkey'],
]);

/** An application's URL often has these. None bears on security or on what is read. */
const IGNORED = ['schema', 'connection_limit', 'pool_timeout', 'pgbouncer', 'charset'];

const MODES = new Map<string, TlsMode>([
  ['disable', 'disable'],
  ['disabled', 'disable'],
  ['false', 'disable'],
  ['allow', 'prefer'],
  ['prefer', 'prefer'],
  ['preferred', 'prefer'],
  ['require', 'require'],
  ['required', 'require'],
  ['verify-ca', 'verify-ca'],
  ['verify-full', 'verify-full'],
  ['verify-identity', 'verify-full'],
  ['true', 'verify-full'],
]);

const badUrl = (problem: string, hint?: string) =>
  new MwError('BAD_SOURCE', `the database's URL ${problem}`, { hint });

/** Whether a text is a URL, and not the path of a file. */
const isUrl = (text: string): boolean => /^\s*[a-z][a-z\d+.:-]+:\/\//i.test(text);

/** @param root What the paths of a SQLite file and of certificates are relative to. */
export function parseAddress(text: string, root: string): Address {
  if (!isUrl(text) || /^(sqlite|file):/.test(text))
    return { kind: 'sqlite', path: resolve(root, text.replace(/^(sqlite|file):(\/\/)?/, '')) };
  const kind = KINDS[text.slice(0, text.indexOf(':')).trim().toLowerCase()];
  if (!kind) throw badUrl('must start with postgres:// or mysql://');
  const { query, ...parts } = splitUrl(text);
  const parameters = readParameters(query, kind);
  for (const name of ['sslrootcert', 'sslcert', 'sslkey']) {
    const path = parameters[name];
    if (path && path !== 'system') parameters[name] = resolve(root, path);
  }
  const port = parameters.port ?? parts.port;
  return {
    kind,
    host: parameters.host ?? parts.host,
    port: port === undefined ? undefined : Number(port),
    user: parameters.user ?? parts.user,
    password: parameters.password ?? parts.password,
    database: parts.database,
    tls: tlsMode(parameters),
    parameters,
  };
}

function splitUrl(text: string) {
  const part = (encoded: string) => decodeURIComponent(encoded) || undefined;
  try {
    // A URL for a Unix socket may have a user and no host, which `URL` refuses.
    const url = new URL(text.replace('@/', '@localhost/'));
    // These are signs of a password that was cut short, whose rest would be shown as a name.
    if (url.hash || url.pathname.includes('@')) throw new TypeError();
    if ([...url.searchParams.keys()].some((name) => name.includes('@'))) throw new TypeError();
    return {
      host: part(url.hostname.replace(/^\[(.*)\]$/, '$1')),
      port: part(url.port),
      user: part(url.username),
      password: part(url.password),
      database: part(url.pathname.slice(1)),
      query: url.searchParams,
    };
  } catch {
    const hint = 'Write it like postgres://user:password@host:5432/name.';
    throw badUrl("can't be read", `${hint} Percent-encode any / ? # or % in the password.`);
  }
}

/** An unknown parameter is refused, because it may be a misspelt demand for TLS. */
function readParameters(query: URLSearchParams, kind: ServerAddress['kind']) {
  const known = PARAMETERS[kind];
  const parameters: Partial<Record<string, string>> = {};
  for (const [given, value] of query) {
    const name = OTHER_NAMES.get(given) ?? given.toLowerCase();
    if (IGNORED.includes(name)) continue;
    if (!known.includes(name)) {
      const hint = didYouMean(name, known) ?? `It may have ${known.join(', ')}.`;
      throw badUrl(`has the unknown parameter ${given}`, hint);
    }
    if (name in parameters) throw badUrl(`sets ${name} twice`);
    parameters[name] = value;
  }
  for (const name of kind === 'postgres' ? TLS : []) {
    const value = process.env[`PG${name.toUpperCase()}`];
    if (value) parameters[name] ??= value;
  }
  return parameters;
}

function tlsMode({ sslmode, sslrootcert, sslcert }: ServerAddress['parameters']): TlsMode {
  if (sslmode === undefined) return sslrootcert ? 'verify-full' : sslcert ? 'require' : 'prefer';
  const mode = MODES.get(sslmode.toLowerCase().replace('_', '-'));
  if (!mode)
    throw badUrl('has an unknown sslmode', 'Use disable, require, verify-ca or verify-full.');
  if (mode !== 'require' && mode !== 'verify-ca') return mode;
  if (sslrootcert === 'system') return 'verify-full';
  // Anyone can get a certificate from a public authority, so that alone would prove nothing.
  if (mode === 'verify-ca' && !sslrootcert)
    throw badUrl('has verify-ca, and no sslrootcert', 'Name the certificate, or use verify-full.');
  return sslrootcert ? 'verify-ca' : mode;
}

/** The options of Node's TLS that both drivers take. */
export function tlsOptions({ tls, parameters }: ServerAddress) {
  const read = (name: string) => {
    const path = parameters[name];
    try {
      return path && path !== 'system' ? readFileSync(path, 'utf8') : undefined;
    } catch {
      throw badUrl(`names a file as ${name} that can't be read`);
    }
  };
  return {
    rejectUnauthorized: tls === 'verify-ca' || tls === 'verify-full',
    ca: read('sslrootcert'),
    cert: read('sslcert'),
    key: read('sslkey'),
  };
}

/** How long to wait for a server to answer, in milliseconds. */
export const connectTimeout = ({ parameters }: ServerAddress): number =>
  (Number(parameters.connect_timeout) || 30) * 1000;

/** A URL as it is written, less any password that is not a `${NAME}`. */
export function withoutPassword(written: string): string {
  const isVariable = (text: string) => /^\$\{\w+\}$/.test(text);
  return written
    .replace(/([?&]password=)([^&]*)/gi, (all, name: string, value: string) =>
      isVariable(value) ? all : name,
    )
    .replace(/(:\/\/[^:/]*):(?!\d+\/[^@]*\?)(.*)@/s, (all, start: string, password: string) =>
      isVariable(password) ? all : `${start}@`,
    );
}
