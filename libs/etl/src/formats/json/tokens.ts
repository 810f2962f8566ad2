/** Takes valid JSON apart without reading its numbers, which `JSON.parse` would round. */
import { LIMITS } from '../../limits.js';

const QUOTE = 34;
const BACKSLASH = 92;
const COMMA = 44;
const COLON = 58;
const isOpening = (code: number) => code === 123 || code === 91;
const isClosing = (code: number) => code === 125 || code === 93;

/** Just past the string that starts at `start`, or -1 if the text ends first. */
export function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text.charCodeAt(quote - 1 - slashes) === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return -1;
}

/** Nesting past the limit. The reader of the file adds the place. */
export class TooDeep extends Error {}

/** The texts of an array's items, or of an object's names and values in turn. */
export function partsOfJson(text: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = stringEnd(text, at) - 1;
    else if (isOpening(code)) {
      if (++depth === 1) start = at + 1;
      if (depth > LIMITS.depth) throw new TooDeep();
    } else if (
      isClosing(code) ? depth-- === 1 : depth === 1 && (code === COMMA || code === COLON)
    ) {
      const part = text.slice(start, at).trim();
      if (part !== '') parts.push(part);
      start = at + 1;
    }
  }
  return parts;
}

/** A string's text. Any other value stays as it is written. */
export function unquote(token: string): string {
  if (token.charCodeAt(0) !== QUOTE) return token;
  return token.includes('\\') ? (JSON.parse(token) as string) : token.slice(1, -1);
}

/** An object's values by name. Of a repeated name the last value counts, as in `JSON.parse`. */
export function membersOf(object: string): Map<string, string> {
  const parts = partsOfJson(object);
  const members = new Map<string, string>();
  for (let n = 0; n < parts.length; n += 2)
    members.set(unquote(parts[n] ?? ''), parts[n + 1] ?? 'null');
  return members;
}

/** Whether a value is an array or an object. */
export const isCompound = (token: string): boolean => isOpening(token.charCodeAt(0));

/** Why a text is not JSON, or undefined if it is. */
export function syntaxProblem(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return `not JSON: ${(error as Error).message.slice(0, 120)}`;
  }
}
