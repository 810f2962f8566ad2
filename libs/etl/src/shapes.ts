import type { Shape } from '@mw/partitioned-store';
import { shapeOf } from './declared.js';
import { REJECTS_SHAPE } from './rejects.js';
import { resolveSource, type SourceDeclaration } from './source.js';

/** The columns of a source's table, and of its rejects, as far as the declaration alone tells. */
export function declaredShapes(declaration: SourceDeclaration): { table: Shape; rejects: Shape } {
  return { table: shapeOf(resolveSource(declaration)), rejects: REJECTS_SHAPE };
}
