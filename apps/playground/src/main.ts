import { assemble, buildFsm, trace } from '@mw/dremel';
import { columnCard } from './columns.js';
import { comparison } from './comparison.js';
import { diagram } from './diagram.js';
import { byId, html } from './dom.js';
import { evaluate, type Shredding } from './evaluate.js';
import { DOCUMENT, fromFragment, PRESETS, toFragment, type Inputs } from './inputs.js';
import { showTrace } from './stepper.js';

const part = (id: string) => byId(id, HTMLElement);
const editors = {
  schema: byId('schema', HTMLTextAreaElement),
  records: byId('records', HTMLTextAreaElement),
};
const preset = byId('preset', HTMLSelectElement);

/** From the last input that had no error. */
let shredding: Shredding | undefined;
/** The deselected columns. Storing these means that a newly added column starts selected. */
let off = new Set<string>();

const paths = () => [...(shredding?.columns.keys() ?? [])];
const selected = () => paths().filter((path) => !off.has(path));
const inputs = (): Inputs => ({
  schema: editors.schema.value,
  records: editors.records.value,
  select: off.size > 0 ? selected() : undefined,
});

function load({ schema, records, select }: Inputs): void {
  editors.schema.value = schema;
  editors.records.value = records;
  shredding = undefined;
  off = new Set();
  edited();
  if (select) choose(select);
}

function edited(): void {
  const { errors, result } = evaluate(inputs());
  for (const name of ['schema', 'records'] as const) {
    part(`${name}-error`).textContent = errors[name] ?? '';
    editors[name].ariaInvalid = String(errors[name] !== undefined);
  }
  shredding = result ?? shredding;
  part('stale').hidden = result !== undefined || !shredding;
  part('results').hidden = !shredding;
  part('results').classList.toggle('stale', !result);
  if (result) showColumns();
}

function choose(select: readonly string[]): void {
  off = new Set(paths().filter((path) => !select.includes(path)));
  showColumns();
}

function showColumns(): void {
  const cards = Array.from(shredding?.columns ?? [], ([path, column]) =>
    columnCard(column, !off.has(path), (isOn) => {
      if (isOn) off.delete(path);
      else off.add(path);
      showAssembly();
    }),
  );
  part('columns').replaceChildren(...cards);
  showAssembly();
}

function showAssembly(): void {
  const select = selected();
  part('shared').textContent = '';
  part('unselected').hidden = select.length > 0;
  part('assembly').hidden = select.length === 0;
  if (!shredding || select.length === 0) return showTrace([], []);
  const { schema, columns } = shredding;
  const fsm = buildFsm(schema, { select });
  part('fsm').replaceChildren(diagram(fsm));
  part('comparison').replaceChildren(
    ...comparison(shredding, assemble(schema, columns, { select })),
  );
  showTrace([...trace(schema, columns, { select })], fsm);
}

function reset(): void {
  history.replaceState(null, '', location.pathname);
  load(PRESETS.get(preset.value) ?? DOCUMENT);
}

async function share(): Promise<void> {
  history.replaceState(null, '', toFragment(inputs()));
  try {
    await navigator.clipboard.writeText(location.href);
    part('shared').textContent = 'Copied.';
  } catch {
    part('shared').textContent = 'The link is in the address bar.';
  }
}

const loadFromAddress = () => load(fromFragment(location.hash) ?? DOCUMENT);

preset.append(...Array.from(PRESETS.keys(), (name) => html('option', {}, name)));
preset.addEventListener('change', reset);
part('reset').addEventListener('click', reset);
part('share').addEventListener('click', () => void share());
part('all').addEventListener('click', () => choose(paths()));
part('none').addEventListener('click', () => choose([]));
for (const editor of Object.values(editors)) editor.addEventListener('input', edited);
addEventListener('hashchange', loadFromAddress);
loadFromAddress();
