/** A source's columns, for a caller that has read no file. */
import type { Shape } from '@mw/partitioned-store';
import { databaseShape, resolveDatabaseSource } from '../databases/declaration.js';
import type { DatabaseDeclaration } from '../databases/declaration.js';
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

/** Like {@link declaredShapes}, for a table of a database. */
export function declaredDatabaseShapes(
  declaration: DatabaseDeclaration,
): ReturnType<typeof declaredShapes> {
  const table = databaseShape(resolveDatabaseSource(declaration));
  return { table, rejects: REJECTS_SHAPE, history: historyShape(table) };
}
