/** A diff as a comment for a pull request. */
import { counted } from '@mw/partitioned-store/text';
import type { Diff, TableDiff } from './result.js';
import {
  columnGrid,
  diffHeadline,
  diffWarnings,
  exampleGrid,
  summaryGrid,
  type Grid,
} from './text.js';

/** GitHub refuses a comment of over 65,536 characters. */
const MAX_BYTES = 60_000;
const MOST = { tables: 100, columns: 40, queries: 20, exampleColumns: 12, text: 100, error: 300 };
const CUT = '_The rest is left out. `mw diff --format json` has it all._';

/**
 * GitHub's Markdown, of at most 60 kB. No name or value can add markup, a link or a mention.
 * @param options.examples Include the example rows, which are real data.
 */
export function diffMarkdown(diff: Diff, options: { readonly examples?: boolean } = {}): string {
  const { tables, brokenQueries } = diff;
  const opening = [`**${diffHeadline(diff, code)}**`, ...diffWarnings(diff, code)];
  const blocks = opening.map((line) => [line]);
  if (brokenQueries.length > 0) {
    const items = brokenQueries
      .slice(0, MOST.queries)
      .map(({ name, error }) => `${code(name)}: ${cutCode(error.problem, MOST.error)}`);
    const lines = [...items, ...more(brokenQueries, MOST.queries, 'file')];
    blocks.push(
      ['### Saved queries that no longer bind'],
      lines.map((line) => `- ${line}`),
    );
  }
  blocks.push(
    table(summaryGrid(tables.slice(0, MOST.tables), code), [1, 2, 3, 4, 5]),
    more(tables, MOST.tables, 'table'),
    ...tables.slice(0, MOST.tables).flatMap((each) => detailsOf(each, options.examples ?? false)),
  );
  return bounded(blocks.filter((lines) => lines.length > 0).flatMap((lines) => [...lines, '']));
}

function detailsOf(diff: TableDiff, withExamples: boolean): string[][] {
  const columns = diff.status === 'removed' ? [] : diff.columns;
  const blocks = [
    table(columnGrid(columns.slice(0, MOST.columns), code), [2, 3]),
    more(columns, MOST.columns, 'column'),
    withExamples ? table(exampleGrid(diff, code, MOST.exampleColumns), []) : [],
  ];
  return blocks.flat().length > 0 ? [[`### ${code(diff.name)}`], ...blocks] : [];
}

const more = ({ length }: readonly unknown[], most: number, noun: string) =>
  length > most ? [`and ${counted(length - most, `more ${noun}`)}`] : [];

function table({ head, rows }: Grid, numeric: readonly number[]): string[] {
  if (rows.length === 0) return [];
  const rule = head.map((_, column) => (numeric.includes(column) ? '--:' : '---'));
  return [head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

function bounded(lines: readonly string[]): string {
  let left = MAX_BYTES - CUT.length - 2;
  const end = lines.findIndex((line) => (left -= Buffer.byteLength(line) + 1) < 0);
  return (end < 0 ? lines : [...lines.slice(0, end), '', CUT, '']).join('\n');
}

const code = (text: string) => cutCode(text, MOST.text);

/**
 * Renderers disagree on backslashes and pipes between backticks in a table. So any text but the
 * plainest is put in a `code` element, with each sign as a character reference.
 */
function cutCode(text: string, most: number): string {
  const characters = Array.from(text.slice(0, 2 * most + 1));
  const cut = characters.length > most ? `${characters.slice(0, most).join('')}…` : text;
  const shown = cut.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (char) =>
    char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  if (/^(?! )[\p{L}\p{M}\p{N} _.,:;/()+='"?$%…-]+$/u.test(shown)) return `\`${shown}\``;
  const escaped = shown.replace(/[!-/:-@[-`{-~]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<code>${escaped}</code>`;
}
