/** A template tag that escapes every value, unless the value is already {@link Html}. */
import { printable } from '../text.js';

export interface Html {
  readonly markup: string;
}

type Part = Html | string | number | false | undefined | readonly Part[];

function markupOf(part: Part): string {
  if (part === false || part === undefined) return '';
  if (typeof part !== 'object')
    return printable(String(part)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
  return 'markup' in part ? part.markup : part.map(markupOf).join('');
}

export function html(strings: TemplateStringsArray, ...parts: readonly Part[]): Html {
  return {
    markup: strings.map((text, n) => text.replace(/\n\s+/g, '\n') + markupOf(parts[n])).join(''),
  };
}

/** Rows under a header. */
export function grid(
  head: readonly { readonly label: string; readonly numeric?: boolean }[],
  rows: readonly (readonly Part[])[],
): Html {
  const kind = (n: number) => (head[n]?.numeric ? 'number' : 'text');
  return html`<div class="scroll" tabindex="0">
    <table>
      <thead>
        <tr>
          ${head.map(({ label }, n) => html`<th scope="col" class="${kind(n)}">${label}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              ${row.map((cell, n) => html`<td class="${kind(n)}">${cell}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

export const labelled = (...labels: string[]): { label: string }[] =>
  labels.map((label) => ({ label }));

export const figures = (pairs: readonly (readonly [string, string])[]): Html =>
  html`<dl class="figures">
    ${pairs.map(
      ([label, value]) =>
        html`<div>
          <dt>${label}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;

export const tableLink = (name: string): Html => html`<a href="#table-${name}">${name}</a>`;
