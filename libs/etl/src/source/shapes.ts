/** A source's columns, for a caller that has read no file. */
import type { Shape } from '@mw/partitioned-store';
import { historyShape } from '../keyed/history-columns.js';
import { REJECTS_SHAPE } from '../table/rejects.js';
import { shapeOf } from './columns.js';
import { resolveSource, type SourceDeclaration } from './declaration.js';

/** The columns of a source's table, its rejects and its history, as far as the declaration alone tells. */
export function declaredShapes(
  declaration: SourceDeclaration,
): Record<'table' | 'rejects' | 'history', Shape> {
  const table = shapeOf(resolveSource(declaration));
  return { table, rejects: REJECTS_SHAPE, history: historyShape(table) };
}
