/** What is left of a header without its case, spacing and punctuation. Equal keys match. */
export function headerKey(header: string): string {
  const folded = header.normalize('NFKC').toLowerCase();
  return folded.replace(/[^\p{L}\p{M}\p{N}]/gu, '') || folded.trim();
}

/**
 * Like {@link headerKey}, but it keeps the signs that change a header's meaning. `userId` and
 * `user_id` share one; `_id` and `id`, or `Margin %` and `Margin $`, don't.
 */
export function strictKey(header: string): string {
  const folded = header.normalize('NFKC').toLowerCase().trim();
  const signs = folded.match(/^[_@]+|[\p{Sc}%#+<>]/gu) ?? [];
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

/** A name for each header, such that no two match. A repeat takes `_2`, a blank `column_N`. */
export function distinctNames(headers: readonly string[], taken: Iterable<string> = []): string[] {
  const used = new Set(Array.from(taken, headerKey));
  return headers.map((header, index) => {
    const base = snakeCase(header) || `column_${index + 1}`;
    let name = base;
    for (let n = 2; used.has(headerKey(name)); n++) name = `${base}_${n}`;
    used.add(headerKey(name));
    return name;
  });
}
