export { dayText, decimalText, timeText } from '../values.js';
export type { DecimalMaker } from './exact.js';
export type { Vector } from './leaf.js';
export { readParquet, type Batch, type ReadOptions } from './read.js';
