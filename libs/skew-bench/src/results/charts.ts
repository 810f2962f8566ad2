import { parse, View } from 'vega';
import { compile, type TopLevelSpec } from 'vega-lite';
import { countText } from '@mw/partitioned-store/text';
import type { Measurement } from './result.js';

const draw = (spec: TopLevelSpec) =>
  new View(
    parse(
      compile({
        ...spec,
        config: {
          font: 'sans-serif',
          view: { stroke: null },
          title: { anchor: 'start', fontSize: 14, subtitleColor: '#5a6575', offset: 14 },
          axis: {
            titleFontWeight: 'normal',
            labelFontSize: 11,
            gridColor: '#e5e8ec',
            labelLimit: 300,
          },
          bar: { color: '#3d74d6' },
        },
      }).spec,
    ),
    { renderer: 'none' },
  ).toSVG();

/** Draws the charts as SVG. The chart of partitions is left out if no mode counted their rows. */
export async function drawCharts(measurements: readonly Measurement[]) {
  const { rows = 0, benchmark_mode: workload = '', repeats = 0 } = measurements[0]?.record ?? {};
  const subtitle = `${workload}, ${countText(rows)} rows`;
  const balance = measurements.flatMap(
    ({ record: { engine, mode, partition_skew_ratio: ratio }, partitionRows }) =>
      partitionRows.map((count, partition) => ({
        run: `${engine}: ${mode}\nskew ratio ${ratio?.toFixed(2) ?? ''}`,
        partition,
        count,
      })),
  );
  const times = measurements.map(({ record }) => ({
    ...record,
    run: `${record.engine}: ${record.mode}`,
  }));
  const seconds = { type: 'quantitative', title: 'seconds' } as const;
  return {
    partition_balance:
      balance.length === 0
        ? undefined
        : await draw({
            title: { text: 'Rows in each partition', subtitle },
            data: { values: balance },
            width: 135,
            height: 150,
            mark: 'bar',
            encoding: {
              facet: {
                field: 'run',
                columns: 5,
                sort: [...new Set(balance.map(({ run }) => run))],
                title: null,
                header: { labelExpr: "split(datum.value, '\\n')", labelFontSize: 11 },
              },
              x: {
                field: 'partition',
                type: 'ordinal',
                title: null,
                axis: { labelAngle: 0, labelOverlap: true },
              },
              y: {
                field: 'count',
                type: 'quantitative',
                title: null,
                axis: { format: '~s', tickCount: 4 },
              },
            },
          }),
    elapsed_time: await draw({
      title: {
        text: 'Elapsed time',
        subtitle: `${subtitle}; the median of ${repeats}, and a line from the least to the greatest`,
      },
      data: { values: times },
      width: 520,
      height: { step: 24 },
      encoding: { y: { field: 'run', type: 'nominal', sort: null, title: null } },
      layer: [
        {
          mark: 'bar',
          encoding: {
            x: { field: 'elapsed_sec', ...seconds },
            color: { field: 'engine', sort: null, legend: null },
          },
        },
        {
          mark: { type: 'rule', strokeWidth: 2 },
          encoding: {
            x: { field: 'elapsed_min_sec', ...seconds },
            x2: { field: 'elapsed_max_sec' },
          },
        },
        {
          mark: { type: 'text', align: 'left', dx: 5 },
          encoding: {
            x: { field: 'elapsed_max_sec', ...seconds },
            text: { field: 'elapsed_sec', format: '.2f' },
          },
        },
      ],
    }),
  };
}
