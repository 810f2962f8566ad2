/** Walks through the trace, and marks its entry, state and transition on the page. */
import { stringifyJson, type Fsm, type Step } from '@mw/dremel';
import { pretty } from './comparison.js';
import { byId, html } from './dom.js';

const slider = byId('step', HTMLInputElement);
const back = byId('back', HTMLButtonElement);
const next = byId('next', HTMLButtonElement);
let shown: { steps: readonly Step[]; fsm: Fsm } = { steps: [], fsm: [] };

export function showTrace(steps: readonly Step[], fsm: Fsm): void {
  shown = { steps, fsm };
  slider.max = String(steps.length);
  goTo(0);
}

function goTo(position: number): void {
  slider.value = String(position);
  const at = slider.valueAsNumber;
  const { steps, fsm } = shown;
  const step = steps[at - 1];
  // A disabled button would drop the keyboard's focus.
  back.ariaDisabled = String(at === 0);
  next.ariaDisabled = String(at === steps.length);
  byId('position', HTMLElement).textContent = `${at} of ${steps.length}`;
  byId('so-far', HTMLElement).textContent = pretty(step?.soFar ?? {});
  const sentences = step ? explain(step) : ['Press Step to read the first entry.'];
  byId('explanation', HTMLElement).replaceChildren(...sentences.map((text) => html('p', {}, text)));

  for (const marked of document.querySelectorAll('[aria-current]'))
    marked.removeAttribute('aria-current');
  if (!step) return;
  const from = fsm.findIndex(({ field }) => field.path === step.column);
  const table = [...document.querySelectorAll('table')].find(
    ({ ariaLabel }) => ariaLabel === step.column,
  );
  const row = table?.tBodies[0]?.rows[step.index];
  const state = document.querySelector(`[data-state="${from}"]`);
  const arrow = document.querySelector(
    `[data-arrow="${from}-${fsm[from]?.next[step.nextR] ?? ''}"]`,
  );
  for (const element of [row, state, arrow]) element?.setAttribute('aria-current', 'step');
  // Scroll the two boxes and not the page, so that the buttons stay under the pointer.
  table?.parentElement?.scrollTo({ top: (row?.offsetTop ?? 0) - 100 });
  const frame = byId('fsm', HTMLElement);
  frame.scrollBy({
    left: (state?.getBoundingClientRect().left ?? 0) - frame.getBoundingClientRect().left - 70,
  });
}

function explain({
  record,
  column,
  index,
  entry: [value, r, d],
  nextR,
  nextColumn,
  begun,
  ended,
}: Step): string[] {
  const text = value === null ? 'NULL' : stringifyJson(value);
  return [
    `Record ${record}: read entry ${index + 1} of ${column}, which is (${text}, ${r}, ${d}).`,
    begun.length > 0 ? `Begin ${begun.join(', then ')}.` : '',
    value === null ? 'There is no value to add.' : `Add ${text}.`,
    ended.length > 0 ? `End ${ended.join(', then ')}.` : '',
    `The next r is ${nextR}, so go to ${nextColumn ?? 'END. The record is complete'}.`,
  ].filter(Boolean);
}

slider.addEventListener('input', () => goTo(slider.valueAsNumber));
back.addEventListener('click', () => goTo(slider.valueAsNumber - 1));
next.addEventListener('click', () => goTo(slider.valueAsNumber + 1));
