/** Shows each input record beside its assembled record, and explains any difference. */
import { stringifyJson, type Field, type NestedRecord } from '@mw/dremel';
import { html } from './dom.js';
import type { Shredding } from './evaluate.js';

/** JSON with short lists and objects on one line. */
export function pretty(value: unknown, indent = ''): string {
  if (typeof value !== 'object' || value === null) return stringifyJson(value);
  const isList = Array.isArray(value);
  const parts = Object.entries(value).map(
    ([key, each]) => (isList ? '' : `${JSON.stringify(key)}: `) + pretty(each, `${indent}  `),
  );
  const [open, close] = isList ? ['[', ']'] : ['{', '}'];
  const line = open + parts.join(', ') + close;
  if (!line.includes('\n') && indent.length + line.length < 56) return line;
  return `${open}\n${parts.map((part) => `${indent}  ${part}`).join(',\n')}\n${indent}${close}`;
}

/** The paths that an input has and its assembled record lacks, by the reason. */
function losses(
  field: Field,
  input: unknown,
  output: unknown,
  found = new Map<string, Set<string>>(),
) {
  if (Array.isArray(input)) {
    input.forEach((each, n) => losses(field, each, (output as unknown[])[n], found));
  } else if (field.children.length > 0) {
    for (const [name, value] of Object.entries(input as Record<string, unknown>)) {
      const child = field.children.find((each) => each.name === name);
      const isEmpty = value === null || (Array.isArray(value) && value.length === 0);
      const reason = !child
        ? 'outside the schema'
        : isEmpty
          ? 'null or an empty list, which mean absent'
          : 'not selected';
      const path = child?.path ?? [field.path, name].filter(Boolean).join('.');
      if (child && Object.hasOwn(output as object, name))
        losses(child, value, (output as NestedRecord)[name], found);
      else found.set(reason, (found.get(reason) ?? new Set<string>()).add(path));
    }
  }
  return found;
}

export function comparison(
  { schema, records }: Shredding,
  assembled: readonly NestedRecord[],
): HTMLElement[] {
  return assembled.flatMap((output, n) => {
    const reasons = Array.from(
      losses(schema.root, records[n], output),
      ([reason, paths]) => `${[...paths].join(', ')} (${reason})`,
    );
    const verdict =
      reasons.length === 0
        ? html('span', { class: 'verdict same' }, 'came back the same')
        : html('span', { class: 'verdict' }, `came back without ${reasons.join('; ')}`);
    const side = (title: string, record: unknown) =>
      html('div', {}, html('h3', {}, title), html('pre', {}, pretty(record)));
    return [
      html('h3', {}, `Record ${n + 1} `, verdict),
      html('div', { class: 'pair' }, side('Input', records[n]), side('Assembled', output)),
    ];
  });
}
