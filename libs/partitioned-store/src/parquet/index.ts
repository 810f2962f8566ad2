export { decimalText, type DecimalMaker } from './exact.js';
export type { Vector } from './flat-column.js';
export { readParquet, type Batch, type ReadOptions } from './read.js';
