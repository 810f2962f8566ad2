/** For the other `@mw` packages only. Anything here may change in any release. */
export type { SchemaTree } from 'hyparquet';
export { readFileSchema } from './footer.js';
