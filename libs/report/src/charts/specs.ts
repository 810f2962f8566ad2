/** A vega-lite specification for each type of chart. */
import type { TopLevelSpec } from 'vega-lite';
import type { Chart } from '../data.js';
import type { Grid } from './fields.js';
import type { Plot } from './points.js';

export const INK = '#1c2433';
export const MUTED = '#5b6577';
export const PALETTE = [
  '#3567d6',
  '#e8862a',
  '#1f9e89',
  '#9b59c7',
  '#d6455d',
  '#7a8699',
  '#b59a12',
  '#3aa6d9',
];

const WIDTH = 520;
const HEIGHT = 280;
const DAY_MS = 86_400_000;

function measure({ y: [first, ...others], points }: Plot) {
  const greatest = points.reduce((most, { y }) => Math.max(most, Math.abs(y ?? 0)), 0);
  const format = first.percent ? '~%' : greatest >= 1e5 ? '~s' : ',~r';
  // `~s` would write a billion as G.
  const axis = {
    format,
    tickCount: 5,
    labelExpr: "replace(datum.label, 'G', 'B')",
    domain: false,
    ticks: false,
  };
  return {
    field: 'y',
    type: 'quantitative',
    title: others.length === 0 ? first.label : null,
    axis,
  } as const;
}

function colours({ points }: Plot) {
  const names = [...new Set(points.map(({ series }) => series))];
  return names.length > 1
    ? {
        color: { field: 'series', type: 'nominal', title: null, scale: { domain: names } } as const,
      }
    : undefined;
}

export function lineSpec(plot: Plot): TopLevelSpec {
  const { x, points } = plot;
  const temporal = /^(DATE|TIMESTAMP)/i.test(x.type);
  // Draw a time as it is written, without converting it to this machine's time zone.
  const placeOf = (text: string) =>
    temporal
      ? Date.parse(text.length > 10 ? `${text.slice(0, 19)}Z` : text)
      : x.numeric
        ? Number(text)
        : text;
  const values = points.flatMap((point) =>
    point.x === null ? [] : { ...point, x: placeOf(point.x) },
  );
  const places = [...new Set(values.map((point) => point.x))];
  const span = temporal ? Math.max(...(places as number[])) - Math.min(...(places as number[])) : 0;
  const format =
    span > 400 * DAY_MS
      ? '%b %Y'
      : /^DATE$/i.test(x.type) || span > 3 * DAY_MS
        ? '%-d %b'
        : '%-d %b %H:%M';
  const axis = { grid: false, labelOverlap: true, labelAngle: 0, labelSeparation: 8 };
  const along = temporal
    ? ({
        type: 'temporal',
        scale: { type: 'utc' },
        axis: { ...axis, format, ...(places.length <= 14 && { values: places as number[] }) },
      } as const)
    : x.numeric
      ? ({
          type: 'quantitative',
          scale: { zero: false, nice: false },
          axis: { ...axis, format: '~r' },
        } as const)
      : ({ type: 'ordinal', sort: null, axis } as const);
  return {
    width: WIDTH,
    height: HEIGHT,
    data: { values },
    mark: { type: 'line', strokeWidth: 2, point: places.length <= 31 },
    encoding: {
      x: { field: 'x', title: temporal ? null : x.label, ...along },
      y: measure(plot),
      ...colours(plot),
    },
  };
}

export function barSpec(plot: Plot, { horizontal = false }: Chart): TopLevelSpec {
  const values = plot.points.map((point) => ({ ...point, x: point.x ?? '(none)' }));
  const names = [...new Set(values.map(({ x }) => x))];
  const color = colours(plot);
  const crowded =
    !horizontal && names.reduce((most, name) => Math.max(most, name.length), 0) * names.length > 70;
  const category = {
    field: 'x',
    type: 'nominal',
    scale: { domain: names, paddingInner: 0.25 },
    title: horizontal ? null : plot.x.label,
    axis: {
      labelAngle: crowded ? -40 : 0,
      ticks: false,
      labelOverlap: !horizontal,
      labelLimit: 170,
    },
  } as const;
  const offset = color && { [horizontal ? 'yOffset' : 'xOffset']: { field: 'series', sort: null } };
  const label = horizontal
    ? ({ align: 'left', dx: 5 } as const)
    : ({ baseline: 'bottom', dy: -4 } as const);
  const labelled = values.length <= (horizontal ? 60 : 10);
  return {
    width: WIDTH,
    height: horizontal ? Math.min(1500, Math.max(HEIGHT, 22 * values.length + 50)) : HEIGHT,
    data: { values },
    encoding: {
      ...(horizontal ? { y: category, x: measure(plot) } : { x: category, y: measure(plot) }),
      ...offset,
    },
    layer: [
      { mark: { type: 'bar', cornerRadiusEnd: 2 }, encoding: { ...color } },
      ...(labelled
        ? [
            {
              mark: { type: 'text', color: MUTED, ...label },
              encoding: { text: { field: 'text' } },
            } as const,
          ]
        : []),
    ],
  };
}

interface Word {
  readonly text: string;
  readonly x: number;
  readonly y: number;
}

const words = (values: readonly Word[], style: object) =>
  ({
    data: { values: [...values] },
    mark: { type: 'text', align: 'left', color: INK, ...style },
    encoding: {
      x: { field: 'x', type: 'quantitative', scale: null, axis: null },
      y: { field: 'y', type: 'quantitative', scale: null, axis: null },
      text: { field: 'text' },
    },
  }) as const;

/** The most rows to draw in a table's image, which can't be scrolled. */
const IMAGE_ROWS = 50;

export function tableSpec({ fields, rows }: Grid): TopLevelSpec {
  const cut = (text: string) => (text.length > 40 ? `${text.slice(0, 39)}…` : text);
  const lines = [fields.map(({ label }) => label), ...rows.slice(0, IMAGE_ROWS)].map((line) =>
    line.map(cut),
  );
  let edge = 0;
  const layer = fields.flatMap(({ numeric }, n) => {
    const width = 8 * Math.max(...lines.map((line) => line[n]?.length ?? 0));
    const cells = lines.map((line, row) => ({
      text: line[n] ?? '',
      x: numeric ? edge + width : edge,
      y: 12 + 24 * row,
    }));
    edge += width + 20;
    const align = numeric ? 'right' : 'left';
    return [
      words(cells.slice(0, 1), { align, fontWeight: 'bold' }),
      words(cells.slice(1), { align }),
    ];
  });
  const rest =
    rows.length > IMAGE_ROWS
      ? [{ text: `and ${rows.length - IMAGE_ROWS} more rows`, x: 0, y: 12 + 24 * lines.length }]
      : [];
  return {
    autosize: 'pad',
    width: edge - 20,
    height: 24 * (lines.length + rest.length),
    layer: [...layer, words(rest, { color: MUTED })],
  };
}

export function headlineSpec({ fields, rows: [row = []] }: Grid): TopLevelSpec {
  const step = Math.max(
    150,
    ...fields.map(({ label }, n) => 20 + Math.max(8 * label.length, 17 * (row[n]?.length ?? 0))),
  );
  const placed = (texts: readonly string[], y: number) =>
    texts.map((text, n) => ({ text, x: step * (n % 4), y: y + 70 * Math.floor(n / 4) }));
  return {
    autosize: 'pad',
    width: step * Math.min(4, fields.length),
    height: 70 * Math.ceil(fields.length / 4),
    layer: [
      words(
        placed(
          fields.map(({ label }) => label),
          10,
        ),
        { color: MUTED },
      ),
      words(placed(row, 36), { fontSize: 24, fontWeight: 'bold' }),
    ],
  };
}
