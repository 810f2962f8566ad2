import { parse, View } from 'vega';
import { compile, type Config } from 'vega-lite';
import type { Cells, Chart } from '../data.js';
import { printable } from '../text.js';
import { gridOf } from './fields.js';
import { plotOf } from './points.js';
import { barSpec, headlineSpec, INK, lineSpec, MUTED, PALETTE, tableSpec } from './specs.js';

const config: Config = {
  font: "system-ui, 'Segoe UI', Helvetica, Arial, 'DejaVu Sans', sans-serif",
  autosize: { type: 'fit', contains: 'padding' },
  view: { stroke: null },
  mark: { color: PALETTE[0] },
  text: { fontSize: 12 },
  range: { category: PALETTE },
  title: { anchor: 'start', fontSize: 15, color: INK, offset: 14 },
  legend: { orient: 'top', labelFontSize: 12, labelColor: MUTED },
  axis: {
    labelFontSize: 12,
    labelColor: MUTED,
    labelPadding: 6,
    titleFontSize: 12,
    titleFontWeight: 'normal',
    titleColor: MUTED,
    titlePadding: 8,
    gridColor: '#e9ecf1',
    domainColor: '#c5cbd6',
    tickColor: '#c5cbd6',
  },
};

/** Draws a result as SVG, under the chart's title if it has one. Rejects if the chart doesn't fit the columns. */
export async function drawChart(chart: Chart, cells: Cells): Promise<string> {
  const spec = {
    line: () => lineSpec(plotOf(chart, cells)),
    bar: () => barSpec(plotOf(chart, cells), chart),
    table: () => tableSpec(gridOf(chart, cells)),
    headline: () => headlineSpec(gridOf(chart, cells)),
  }[chart.type]();
  const titled = chart.title === undefined ? {} : { title: printable(chart.title), padding: 16 };
  const view = new View(parse(compile({ ...spec, ...titled, config }).spec), { renderer: 'none' });
  try {
    return await view.toSVG();
  } finally {
    view.finalize();
  }
}
