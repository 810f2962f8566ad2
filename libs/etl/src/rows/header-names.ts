/** What is left of a header without its case, spacing and punctuation. Equal keys match. */
export function headerKey(header: string): string {
  const folded = header.normalize('NFKC').toLowerCase();
  return folded.replace(/[^\p{L}\p{M}\p{N}]/gu, '') || folded.trim();
}

const SIGNS = /^[_@]+|[\p{Sc}%#+<>]/gu;

/**
 * Like {@link headerKey}, but it keeps the signs that change a header's meaning. `userId` and
 * `user_id` share one; `_id` and `id`, or `Margin %` and `Margin $`, don't.
 */
export function strictKey(header: string): string {
  const folded = header.normalize('NFKC').toLowerCase().trim();
  const signs = folded.match(SIGNS) ?? [];
  return signs.join('') + headerKey(header);
}

/** A header as a column's name: `Order No.` and `orderNo` give `order_no`. */
function snakeCase(header: string): string {
  return header
    .normalize('NFKC')
    .replace(/(\p{Ll}|\p{N})(\p{Lu})(?=\p{L})/gu, '$1_$2')
    .replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, '$1_$2')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '_')
    .replace(/^_|_$/g, '');
}

const SIGN_WORDS: Record<string, string> = {
  '%': 'percent',
  $: 'dollar',
  '€': 'euro',
  '£': 'pound',
  '¥': 'yen',
  '#': 'number',
  '+': 'plus',
  '<': 'under',
  '>': 'over',
  '@': 'at',
  _: 'underscore',
};

/** The signs of {@link strictKey} as words. */
function signsSpelt(header: string): string {
  const word = (sign: string) => ` ${SIGN_WORDS[sign] ?? `sign${sign.codePointAt(0) ?? ''}`} `;
  return header.trim().replace(SIGNS, (signs) => Array.from(signs, word).join(''));
}

/** The header keys that several of these headers share, though their signs differ. */
export function keysOfSimilarHeaders(headers: readonly string[]): Set<string> {
  const first = new Map<string, string>();
  const similar = new Set<string>();
  for (const header of headers) {
    const key = headerKey(header);
    if (!first.has(key)) first.set(key, header);
    else if (strictKey(first.get(key) ?? '') !== strictKey(header)) similar.add(key);
  }
  return similar;
}

/**
 * A name for each header, such that no two match. A repeat takes `_2`, a blank `column_N`. Headers
 * that only signs tell apart have those spelt out, so that their order doesn't matter.
 */
export function distinctNames(headers: readonly string[], taken: Iterable<string> = []): string[] {
  const used = new Set(Array.from(taken, headerKey));
  const similar = keysOfSimilarHeaders(headers);
  return headers.map((header, index) => {
    const base =
      snakeCase(similar.has(headerKey(header)) ? signsSpelt(header) : header) ||
      `column_${index + 1}`;
    let name = base;
    for (let n = 2; used.has(headerKey(name)); n++) name = `${base}_${n}`;
    used.add(headerKey(name));
    return name;
  });
}
