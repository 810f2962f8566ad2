/** A connection string: `sc://host:port/;name=value;name=value`. No message repeats it, since it may hold a token. */
import { MwError } from '@mw/partitioned-store';

export interface Address {
  /** `host:port`. */
  readonly target: string;
  readonly tls: boolean;
  readonly user: string;
  readonly agent: string;
  /** Sent with every call. Any of them may be a secret. */
  readonly headers: Readonly<Record<string, string>>;
}

export function parseAddress(url: string): Address {
  const refuse = (problem: string) =>
    new MwError('BAD_OPTION', `the Spark address ${problem}`, {
      hint: "Write it like sc://host:15002, or 'sc://host:443/;use_ssl=true;token=...'.",
    });
  const [, host, port = '15002', rest = ''] =
    /^sc:\/\/([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?(;.*)?$/is.exec(url) ?? [];
  if (host === undefined) throw refuse('is not of the form sc://host:port');
  const pairs = rest
    .split(';')
    .filter(Boolean)
    .map((pair) => {
      const [, name, value] = /^([\w.-]+)=(.+)$/s.exec(pair) ?? [];
      try {
        if (name && value && /^[ -~]+$/.test(decodeURIComponent(value)))
          return [name.toLowerCase(), decodeURIComponent(value)];
      } catch {
        // It is refused below.
      }
      throw refuse('has a parameter that is not name=value in ASCII');
    });
  const {
    token,
    use_ssl: ssl,
    user_id: user = 'mw',
    user_agent: agent = 'mw',
    ...headers
  } = Object.fromEntries(pairs) as Record<string, string>;
  if (ssl !== undefined && !/^(true|false)$/i.test(ssl))
    throw refuse('must have use_ssl as true or false');
  if (token !== undefined) headers.authorization = `Bearer ${token}`;
  const hasSecret = Object.keys(headers).some((name) => /authorization|token/.test(name));
  const tls = ssl === undefined ? hasSecret : ssl.toLowerCase() === 'true';
  if (hasSecret && !tls) throw refuse('has a token, which is never sent without TLS');
  return { target: `${host}:${port}`, tls, user, agent, headers };
}

/** Hides header values in a server's message, which may quote the request. */
export function withoutSecrets(text: string, { headers }: Address): string {
  return Object.values(headers).reduce(
    (rest, value) => rest.replaceAll(value.replace(/^Bearer /, ''), '***'),
    text,
  );
}
