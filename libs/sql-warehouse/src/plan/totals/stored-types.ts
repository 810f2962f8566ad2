/** How the columns of kept totals are stored, so that they come back with the same types and values. */
import type { ResultColumn } from '@mw/partitioned-store/duckdb';
import { identifier } from '@mw/partitioned-store/duckdb/internal';

/** The select lists that store a result, and that read it again. */
export interface Codec {
  readonly store: string;
  readonly read: string;
}

/** Delta Lake has no such type, or would store it as another one that can't be cast back exactly. */
const LOSSY =
  /ENUM|NULL|INTERVAL|UNION|VARIANT|BIGNUM|\bBIT\b|\bTIME\b(?! ZONE)|TIMESTAMP(?! WITH)/;

/** Undefined if a column can't be stored exactly. */
export function codecOf(columns: readonly ResultColumn[]): Codec | undefined {
  const store = [];
  const read = [];
  for (const column of columns) {
    const name = identifier(column.name);
    const type = column.type.alias ?? column.type.toString();
    if (type !== 'TIMESTAMP' && LOSSY.test(type)) return undefined;
    // A cast would lose the times that the project's zone skips.
    const inUtc = type === 'TIMESTAMP' ? `timezone('UTC', ${name})` : undefined;
    store.push(`${inUtc ?? name} as ${name}`);
    read.push(`${inUtc ?? `${name}::${type}`} as ${name}`);
  }
  return { store: store.join(', '), read: read.join(', ') };
}
