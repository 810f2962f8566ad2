/** Splits SQL into words, quoted text and signs. DuckDB has no parse tree for `create macro`. */

/** A piece of SQL. Comments and spaces are left out. */
export interface Token {
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** How many brackets are open around it. A bracket is outside itself. */
  readonly depth: number;
}

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const TOKEN = new RegExp(
  [
    String.raw`--[^\n]*|/\*`,
    String.raw`[eE]'(?:[^'\\]|\\[^]|'')*'?`,
    `'(?:[^']|'')*'?`,
    `"(?:[^"]|"")*"?`,
    String.raw`(\$(?:${NAME})?\$)[^]*?\1`,
    String.raw`\$${NAME}`,
    String.raw`[\p{L}\p{N}_][\p{L}\p{N}_$]*`,
    String.raw`:=|=>|\S`,
  ].join('|'),
  'gu',
);

/** The end of a comment whose opening ends at `from`. Comments nest. */
function commentEnd(sql: string, from: number): number {
  let open = 1;
  for (const { 0: mark, index } of sql.slice(from).matchAll(/\/\*|\*\//g)) {
    open += mark === '/*' ? 1 : -1;
    if (open === 0) return from + index + 2;
  }
  return sql.length;
}

export function tokensOf(sql: string): Token[] {
  const pattern = new RegExp(TOKEN);
  const tokens: Token[] = [];
  let depth = 0;
  for (let match = pattern.exec(sql); match; match = pattern.exec(sql)) {
    const [text] = match;
    if (text === '/*') pattern.lastIndex = commentEnd(sql, pattern.lastIndex);
    if (text === '/*' || text.startsWith('--')) continue;
    if (/^[)\]}]$/.test(text)) depth--;
    if (text === ';') depth = 0;
    tokens.push({ text, start: match.index, end: pattern.lastIndex, depth });
    if (/^[([{]$/.test(text)) depth++;
  }
  return tokens;
}

/** The runs of tokens between those at which `isSeparator` holds. Empty runs are left out. */
export function splitAt(
  tokens: readonly Token[],
  isSeparator: (token: Token, index: number) => boolean,
): Token[][] {
  const runs: Token[][] = [[]];
  for (const [index, token] of tokens.entries()) {
    if (isSeparator(token, index)) runs.push([]);
    else runs.at(-1)?.push(token);
  }
  return runs.filter((run) => run.length > 0);
}

/** A word or a quoted name, in lower case and without its quotes. */
export function nameOf(token: Token | undefined): string {
  return (token?.text ?? '')
    .replace(/^"(.*)"$/s, (_, inner: string) => inner.replaceAll('""', '"'))
    .toLowerCase();
}
