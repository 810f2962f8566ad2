/** Finding, unpacking and decoding input files, for sources and jobs alike. It may change in any release. */
export { decodeChunks, encodingOf } from './decode.js';
export { DELTA_LOG, foldersOfData } from './delta-folders.js';
export { KEY_VALUE, keyValueFolders } from './key-value.js';
export { listFiles } from './list.js';
export { isSideFile } from './side-files.js';
export { compressionIn, unpack, type Compression } from './unpack.js';
