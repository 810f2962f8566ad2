export { drawChart } from './charts/draw.js';
export { toPng } from './charts/png.js';
export type * from './data.js';
export { renderReport, writeReport, type Rendered, type Written } from './report.js';
