export { openParquet, readParquet, type ParquetFile, type ParquetInput } from './read.js';
export { parquetChunks, writeParquet, type WriteOptions } from './write.js';
