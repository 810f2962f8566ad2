/** Keeps values that came from the environment out of messages. */
import { MwError } from '@mw/partitioned-store';

/** Values that must not be shown, by the text to show in their place, such as `${TOKEN}`. */
export type Secrets = Readonly<Record<string, string>>;

/** A shorter value is hidden only as a whole word, since it is a part of many others. */
const DISTINCTIVE_LENGTH = 6;

/** Replaces each secret in some text, in any letter case and also as SQL or JSON would quote it. */
export function hideSecrets(text: string, secrets: Secrets = {}): string {
  const shown = new Map<string, string>();
  for (const [name, value] of Object.entries(secrets)) {
    const forms = [value, value.replaceAll("'", "''"), JSON.stringify(value).slice(1, -1)];
    for (const form of forms) if (form.trim()) shown.set(form.toLowerCase(), name);
  }
  if (shown.size === 0) return text;
  const patterns = [...shown.keys()]
    .sort((a, b) => b.length - a.length)
    .map((value) => {
      const escaped = value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
      return value.length < DISTINCTIVE_LENGTH ? `(?<![\\w{])${escaped}(?!\\w)` : escaped;
    });
  const pattern = new RegExp(patterns.join('|'), 'gi');
  return text.replace(pattern, (found) => shown.get(found.toLowerCase()) ?? '${...}');
}

/** An error with no secret in it. It loses its cause, which `--debug` would print. */
export function withoutSecrets(error: MwError, secrets: Secrets = {}): MwError {
  if (Object.keys(secrets).length === 0) return error;
  const hint = error.hint && hideSecrets(error.hint, secrets);
  return new MwError(error.code, hideSecrets(error.problem, secrets), { ...error.place, hint });
}

/** Those of `secrets` that are in some text or list of texts. */
export function secretsIn(value: unknown, secrets: Secrets = {}): Secrets {
  const text = JSON.stringify(value, (_, each: unknown) =>
    typeof each === 'bigint' ? String(each) : each,
  );
  const isIn = (secret: string) => text.includes(JSON.stringify(secret).slice(1, -1));
  return Object.fromEntries(Object.entries(secrets).filter(([, secret]) => isIn(secret)));
}
