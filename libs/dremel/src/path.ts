/** Paths as text. A name that could be misread is written as a JSON string, as in `a."b.c"[*]`. */
import { DremelError } from './errors.js';

/** How often a field occurs in its parent: once, at most once, or any number of times. */
export type Kind = 'required' | 'optional' | 'repeated';

export interface Segment {
  readonly name: string;
  readonly kind: Kind;
}

export const MARKS = { required: '!', optional: '', repeated: '[*]' } as const;

const NEEDS_QUOTES = /^$|^\s|\s$|[.[\]*!",\p{Cc}\p{Cs}]/u;

export function childPath(parent: string, name: string): string {
  return (parent && `${parent}.`) + (NEEDS_QUOTES.test(name) ? JSON.stringify(name) : name);
}

export function parsePath(text: string, line?: number): Segment[] {
  const fail = (problem: string) => new DremelError('BAD_SCHEMA', problem, { line, path: text });
  const pattern = /("[^"\\]*(?:\\.[^"\\]*)*"|[^.[\]*!"]*)(\[\*\]|!|)(\.|$|)/y;
  const segments: Segment[] = [];
  for (let more = true; more;) {
    const [, written = '', mark, dot] = pattern.exec(text) ?? [];
    more = dot === '.';
    if (!more && pattern.lastIndex < text.length) {
      const stray = text.charAt(pattern.lastIndex);
      throw fail(
        `stray ${stray}: a name may end in [*] or !, and a name with special characters needs double quotes`,
      );
    }
    let name = written.trim();
    if (name === '') throw fail('a name is empty');
    try {
      if (name.startsWith('"')) name = JSON.parse(name) as string;
    } catch {
      throw fail(`${name} is not a JSON string`);
    }
    segments.push({ name, kind: mark === '!' ? 'required' : mark ? 'repeated' : 'optional' });
  }
  return segments;
}
