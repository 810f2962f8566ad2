/** The cards of the dashboard. A chart that can't be drawn says why, and the others still are. */
import { drawChart } from '../charts/draw.js';
import { fieldsOf, gridOf, type Grid } from '../charts/fields.js';
import type { Cells, Chart, Panel } from '../data.js';
import { toLabel } from '../text.js';
import { figures, grid, html, type Html } from './html.js';

export interface Card {
  readonly name: string;
  readonly html: Html;
  /** The chart as a separate image, with its title. */
  readonly svg?: string;
  readonly problem?: string;
}

/** More columns than this need the page's whole width. */
const NARROW_COLUMNS = 5;

export async function drawCards(panels: readonly Panel[]): Promise<Card[]> {
  const rank = ({ chart }: Panel) =>
    chart?.order ?? (chart?.type === 'headline' ? 0 : Number.MAX_SAFE_INTEGER);
  const cards: Card[] = [];
  for (const panel of panels.toSorted((a, b) => rank(a) - rank(b)))
    cards.push(await drawCard(panel));
  return cards;
}

async function drawCard({
  name,
  file = name,
  description,
  chart,
  result,
  error,
}: Panel): Promise<Card> {
  const title = chart?.title ?? toLabel(name);
  const caption = chart?.description ?? description;
  const frame = (body: Html, wide = false) =>
    html`<figure class="card ${wide && 'wide'}" data-chart="${name}">
      <figcaption>
        <h2>${title}</h2>
        ${caption && html`<p>${caption}</p>`}
      </figcaption>
      ${body}
    </figure>`;
  const failed = (problem: string) => ({
    name,
    problem,
    html: frame(html`<p class="problem">${problem}</p>`),
  });
  if (!chart || !result) return failed(error?.message ?? `${file}: it has no result`);
  try {
    const svg = await drawChart({ ...chart, title }, result);
    if (result.rows.length === 0)
      return { name, svg, html: frame(html`<p class="note">No rows.</p>`) };
    if (chart.type === 'line' || chart.type === 'bar')
      return { name, svg, html: frame(await plotted(chart, result)) };
    const shown = gridOf(chart, result);
    const wide = chart.type === 'headline' || shown.fields.length > NARROW_COLUMNS;
    return {
      name,
      svg,
      html: frame(chart.type === 'table' ? grid(shown.fields, shown.rows) : headline(shown), wide),
    };
  } catch (cause) {
    return failed(`${file}: ${(cause as Error).message}`);
  }
}

const headline = ({ fields, rows: [row] }: Grid) =>
  figures(fields.map(({ label }, n) => [label, row?.[n] ?? '']));

async function plotted(chart: Chart, result: Cells): Promise<Html> {
  // Vega escapes the text that it writes.
  const picture: Html = { markup: await drawChart({ ...chart, title: undefined }, result) };
  const exact = result.rows.map((row) => row.map((cell) => cell ?? '–'));
  return html`<div class="plot">${picture}</div>
    <details>
      <summary>The figures</summary>
      ${grid(fieldsOf(chart, result).all, exact)}
    </details>`;
}

export function dashboard(cards: readonly Card[]): Html {
  if (cards.length > 0) return html`<div class="cards">${cards.map((card) => card.html)}</div>`;
  return html`<p class="card note">
    No charts yet. Put <code>chart: bar</code>, <code>line</code>, <code>table</code> or
    <code>headline</code> in the header of a saved query.
  </p>`;
}
