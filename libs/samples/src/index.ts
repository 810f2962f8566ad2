export type { DimensionCounts } from './ads/dimensions.js';
export type { FactCounts } from './ads/dirty-data.js';
export { generateAds, type AdsManifest, type AdsOptions } from './ads/generate.js';
export { generateClickstream, type ClickstreamOptions } from './clickstream.js';
export { generateProduct, type ProductManifest, type ProductOptions } from './product/generate.js';
export { generateSparkify, type SparkifyOptions } from './sparkify.js';
