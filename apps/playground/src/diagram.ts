/** The automaton from left to right. Arrows that go back pass below, and loops above. */
import { arrowsOf, type Arrow, type Fsm } from '@mw/dremel';
import { stateName } from '@mw/dremel/internal';
import { svg } from './dom.js';

const CHAR_WIDTH = 7.6;
const TOP = 52;
const HEIGHT = 50;
const LANE = 24;

interface Box {
  readonly left: number;
  readonly width: number;
}

export function diagram(fsm: Fsm): SVGElement {
  const arrows = arrowsOf(fsm);
  const label = ({ levels }: Arrow) => levels.join(', ');
  const boxes: Box[] = [];
  let right = 4;
  for (let n = 0; n <= fsm.length; n++) {
    const width = Math.max(n < fsm.length ? 72 : 52, stateName(fsm, n).length * CHAR_WIDTH + 18);
    boxes.push({ left: right, width });
    const onward = arrows.find(({ from, to }) => from === n && to > n);
    right += width + (onward ? label(onward).length * CHAR_WIDTH + 26 : 4);
  }

  // Shorter backward arrows are drawn nearer to the states, so that nested arrows don't cross.
  const back = arrows
    .filter(({ from, to }) => to < from)
    .sort((a, b) => a.from - a.to - (b.from - b.to));
  const lanes = new Map<Arrow, number>();
  for (const arrow of back) {
    const under = [...lanes].filter(([other]) => other.to <= arrow.from && arrow.to <= other.from);
    lanes.set(arrow, Math.max(0, ...under.map(([, lane]) => lane)) + 1);
  }

  const drawn = arrows.map((arrow) => {
    const from = boxes[arrow.from] as Box;
    const to = boxes[arrow.to] as Box;
    const { d, x, y } = route(from, to, lanes.get(arrow) ?? 0);
    const meaning = `${stateName(fsm, arrow.from)} to ${stateName(fsm, arrow.to)} on r = ${label(arrow)}`;
    return svg(
      'g',
      {
        class: 'arrow',
        'data-arrow': `${arrow.from}-${arrow.to}`,
        role: 'img',
        'aria-label': meaning,
      },
      svg('path', { d, 'marker-end': 'url(#head)' }),
      svg('text', { x, y }, label(arrow)),
    );
  });
  const states = boxes.map(({ left, width }, n) => {
    const x = left + width / 2;
    const field = fsm[n]?.field;
    return svg(
      'g',
      { class: 'state', 'data-state': n },
      svg('rect', { x: left, y: TOP, width, height: HEIGHT, rx: field ? 6 : HEIGHT / 2 }),
      svg('text', { x, y: TOP + (field ? 21 : 29) }, stateName(fsm, n)),
      field ? svg('text', { x, y: TOP + 39, class: 'level' }, `max r ${field.maxR}`) : '',
    );
  });
  const size = { markerWidth: 10, markerHeight: 10, markerUnits: 'userSpaceOnUse' };
  const head = svg(
    'marker',
    { id: 'head', refX: 9, refY: 5, orient: 'auto', ...size },
    svg('path', { d: 'M0 0L10 5L0 10z' }),
  );
  const height = TOP + HEIGHT + Math.max(0, ...lanes.values()) * LANE + 14;
  const image = svg(
    'svg',
    { width: right, viewBox: `0 0 ${right} ${height}` },
    head,
    ...drawn,
    ...states,
  );
  // It may shrink a little to fit. Beyond that it scrolls.
  Object.assign(image.style, { maxWidth: '100%', minWidth: `${right * 0.85}px` });
  return image;
}

/** An arrow's path, and where its label goes. */
function route(from: Box, to: Box, lane: number) {
  const middle = from.left + from.width / 2;
  if (from === to)
    return { d: `M${middle + 14} ${TOP}c14 -42 -42 -42 -28 0`, x: middle, y: TOP - 37 };
  if (to.left > from.left) {
    const start = from.left + from.width;
    const y = TOP + HEIGHT / 2;
    return { d: `M${start} ${y}H${to.left}`, x: (start + to.left) / 2 - 4, y: y - 8 };
  }
  const shift = Math.min(lane * 9, 30);
  const start = middle + shift;
  const end = to.left + to.width / 2 - shift;
  const bottom = TOP + HEIGHT;
  const y = TOP + HEIGHT + lane * LANE;
  const d = `M${start} ${bottom}V${y - 8}q0 8 -8 8H${end + 8}q-8 0 -8 -8V${bottom}`;
  return { d, x: (start + end) / 2, y: y + 4 };
}
