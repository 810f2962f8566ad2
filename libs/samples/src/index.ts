export { generateClickstream, type ClickstreamOptions } from './clickstream.js';
export { writeSample } from './sample.js';
