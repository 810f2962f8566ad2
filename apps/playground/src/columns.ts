/** A table of entries for each column, under its toggle. */
import { stringifyJson, type Column } from '@mw/dremel';
import { html } from './dom.js';

export function columnCard(
  column: Column,
  selected: boolean,
  onToggle: (selected: boolean) => void,
): HTMLElement {
  const { path, maxR, maxD } = column.field;
  const toggle = html('input', { type: 'checkbox' });
  toggle.checked = selected;
  toggle.addEventListener('change', () => onToggle(toggle.checked));
  const rows = Array.from(column.entries(), ([value, r, d]) =>
    html(
      'tr',
      { class: `${r === 0 ? 'starts' : ''} ${value === null ? 'null' : ''}` },
      ...[value === null ? 'NULL' : stringifyJson(value), r, d].map((cell) =>
        html('td', {}, String(cell)),
      ),
    ),
  );
  const head = html(
    'tr',
    {},
    ...['value', 'r', 'd'].map((name) => html('th', { scope: 'col' }, name)),
  );
  const table = html(
    'table',
    { 'aria-label': path },
    html('thead', {}, head),
    html('tbody', {}, ...rows),
  );
  return html(
    'div',
    { class: 'column' },
    html('label', {}, toggle, path),
    html('p', {}, `max r ${maxR}, max d ${maxD}`),
    html('div', { class: 'entries' }, table),
  );
}
