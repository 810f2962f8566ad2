/** A source's columns, for a caller that has read no file. */
import type { Shape } from '@mw/partitioned-store';
import { REJECTS_SHAPE } from '../table/rejects.js';
import { shapeOf } from './columns.js';
import { resolveSource, type SourceDeclaration } from './declaration.js';

/** The columns of a source's table, and of its rejects, as far as the declaration alone tells. */
export function declaredShapes(declaration: SourceDeclaration): { table: Shape; rejects: Shape } {
  return { table: shapeOf(resolveSource(declaration)), rejects: REJECTS_SHAPE };
}
