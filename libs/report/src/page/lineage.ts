/** The graph of tables, with a column for each layer. */
import { counted } from '@mw/partitioned-store/text';
import type { ReportTable } from '../data.js';
import { healthOf } from './health.js';
import { html, type Html } from './html.js';

const NODE_HEIGHT = 40;
const ROW = 52;
const GAP = 76;
const TOP = 44;
const MARGIN = 12;

const layerOf = (name: string) => name.replace(/\..*/s, '');
const shortName = (name: string) => name.slice(name.indexOf('.') + 1);

/**
 * Two layers may read from each other, so layers are ordered by their deepest table in the graph.
 */
function layersOf(tables: readonly ReportTable[]): [string, ReportTable[]][] {
  const depths = new Map<string, number>();
  const layers = new Map<string, ReportTable[]>();
  for (const table of tables) {
    const depth =
      table.kind === 'source'
        ? 0
        : 1 + Math.max(0, ...table.inputs.map((input) => depths.get(input) ?? 0));
    depths.set(table.name, depth);
    layers.set(layerOf(table.name), [...(layers.get(layerOf(table.name)) ?? []), table]);
  }
  const depthOf = ({ name }: ReportTable) => depths.get(name) ?? 0;
  const deepest = (members: readonly ReportTable[]) => Math.max(...members.map(depthOf));
  return [...layers]
    .sort(([, a], [, b]) => deepest(a) - deepest(b))
    .map(([layer, members]) => [layer, members.toSorted((a, b) => depthOf(a) - depthOf(b))]);
}

export function lineage(tables: readonly ReportTable[]): Html {
  if (tables.length === 0) return html`<p class="card note">There are no tables yet.</p>`;
  const layers = layersOf(tables);
  const longest = Math.max(...layers.map(([, members]) => members.length));
  const nodes = new Map<
    string,
    { table: ReportTable; id: number; x: number; y: number; width: number }
  >();
  let right = GAP / 2;
  const bands = layers.map(([layer, members]) => {
    const x = right;
    const width = Math.max(
      180,
      34 + 7.4 * Math.max(...members.map(({ name }) => shortName(name).length)),
    );
    const top = TOP + ((longest - members.length) * ROW) / 2;
    members.forEach((table, row) =>
      nodes.set(table.name, { table, id: nodes.size, x, y: top + row * ROW, width }),
    );
    right += width + GAP;
    return html`<rect
        class="band"
        x="${x - MARGIN}"
        width="${width + 2 * MARGIN}"
        height="${TOP + longest * ROW}"
        rx="10"
      />
      <text class="layer" x="${x}" y="26">${layer}</text>`;
  });

  const links = [...nodes.values()].flatMap((to) =>
    to.table.inputs.flatMap((input) => nodes.get(input) ?? []).map((from) => ({ from, to })),
  );
  const edges = links.map(({ from, to }) => {
    const y1 = from.y + NODE_HEIGHT / 2;
    const y2 = to.y + NODE_HEIGHT / 2;
    // An edge between two tables of one layer curves out to the left.
    const bow = Math.min(GAP - 16, 18 + Math.abs(y2 - y1) / 9);
    const [x1, pull] = from.x === to.x ? [from.x, -bow] : [from.x + from.width, GAP / 2];
    const path = `M${x1},${y1}C${x1 + pull},${y1} ${to.x - Math.abs(pull)},${y2} ${to.x - 2},${y2}`;
    return html`<path
      class="edge ${to.x - from.x - from.width > GAP + 1 && 'far'} near-${from.id} near-${to.id}"
      d="${path}"
      marker-end="url(#arrow)"
    />`;
  });
  const boxes = [...nodes.values()].map(({ table, id, x, y, width }) => {
    const { word, tone } = healthOf(table);
    const near = links.flatMap(({ from, to }) =>
      from.id === id ? to.id : to.id === id ? from.id : [],
    );
    const note = [table.stored && counted(table.stored.rows, 'row'), tone !== 'good' && word]
      .filter(Boolean)
      .join(', ');
    return html`<a
      class="node ${tone} node-${id} ${[id, ...near].map((each) => `near-${each} `)}"
      href="#table-${table.name}"
      aria-label="${table.name}"
      transform="translate(${x} ${y})"
    >
      <title>${table.description ?? table.name}</title>
      <rect width="${width}" height="${NODE_HEIGHT}" rx="6" /><circle cx="13" cy="14" r="4" />
      <text x="24" y="18">${shortName(table.name)}</text
      ><text class="small" x="24" y="32">${note}</text>
    </a>`;
  });
  const focus = [...nodes.values()]
    .map(({ id }) => `.graph:has(.node-${id}:is(:hover,:focus-visible)) .near-${id}`)
    .join(',');
  const width = right - GAP + MARGIN;
  const height = TOP + longest * ROW;
  return html`<div class="card">
    <h2>Lineage</h2>
    <p>
      Data flows along the arrows, and a dashed one skips a layer. Point at a table to see its
      neighbours, and choose it for the details.
    </p>
    ${{ markup: `<style>${focus}{--fade:1;--line:var(--accent)}</style>` }}
    <div class="scroll">
      <svg
        class="graph"
        viewBox="0 0 ${width} ${height}"
        style="min-width:${Math.round(width * 0.75)}px;max-width:${width}px"
      >
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="6"
          markerHeight="6"
          orient="auto"
        >
          <path d="M0,0L8,4L0,8z" fill="#8d97a8" />
        </marker>
        ${bands}${edges}${boxes}
      </svg>
    </div>
  </div>`;
}
