/** Batches of files that have types of their own. A column keeps its type, unless another is declared. */
import type { DataType } from '@mw/partitioned-store';
import type { ResultColumn } from '@mw/partitioned-store/duckdb';
import { identifier, sqlType, storedColumns } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import type { InspectedFile } from '../../files/inspect.js';
import { truncatedFields } from '../../rows/match-header.js';
import { isNested, storedType } from '../../source/column-type.js';
import type { Batch, FieldTypes, ReadContext } from '../batch.js';
import { withNestedCells } from '../json/nested.js';
import { nanosecondsError, type ExtraDigits } from './timestamps.js';

export interface Field {
  readonly name: string;
  readonly type: DataType;
  /** It is a timestamp with no zone, which is read in the project's. */
  readonly local?: boolean;
  /** Makes its value fit `type`, if a cast alone would round it. */
  readonly exact?: (sql: string, extraDigits: ExtraDigits) => string;
}

/** Integers of any width are one type, so that files of one export agree. What Delta lacks is text. */
export function fieldOf(column: ResultColumn): Field {
  const { name } = column;
  try {
    const type = storedColumns([column])[0]?.type ?? 'string';
    return {
      name,
      local: String(column.type) === 'TIMESTAMP',
      type: type === 'byte' || type === 'short' || type === 'integer' ? 'long' : type,
    };
  } catch {
    return { name, type: 'string' };
  }
}

/** @param rowsOf A table expression with `file_index`, and `p0`, `p1`... for the fields. */
export function typedBatch(
  { session, columns }: ReadContext,
  group: readonly InspectedFile[],
  fields: readonly Field[],
  rowsOf: (files: readonly InspectedFile[], extraDigitsOf: (field: number) => ExtraDigits) => string,
): Batch {
  const header = fields.map(({ name }) => name);
  const truncated = truncatedFields(header, columns);
  // With no types, the files are only being looked at, to infer a declaration.
  const extraDigitsIn = (files: readonly InspectedFile[], types: FieldTypes) => (n: number) =>
    types.length === 0 || truncated.has(n) ? 'cut' : nanosecondsError(header[n] ?? '', files);
  const isReady = (types: FieldTypes, n: number) => {
    const declared = types[n];
    if (declared === undefined) return true;
    const { type, local } = fields[n] as Field;
    // Only the cast from text tells apart the two passes of an hour when clocks go back.
    if (local && session.timezone !== 'UTC') return false;
    return declared !== 'json' && typeName(storedType(declared)) === typeName(type);
  };
  const text = (n: number) =>
    typeof fields[n]?.type === 'string' ? `p${n}::varchar` : `to_json(p${n})::varchar`;
  return {
    files: group,
    header,
    nativeNumbers: true,
    types: fields.map(({ type }) => type),
    direct: (some, types) => {
      if (types.some((type, n) => isNested(type) && !isReady(types, n))) return undefined;
      const extraDigitsOf = extraDigitsIn(some, types);
      const cells = fields.map(({ type, exact }, n) => {
        if (!isReady(types, n)) return `${text(n)} as c${n}`;
        return `${exact?.(`p${n}`, extraDigitsOf(n)) ?? `p${n}`}::${sqlType(type)} as c${n}`;
      });
      return {
        sql: `select file_index::integer as file, false as fault, ${cells.join(', ')} from ${rowsOf(some, extraDigitsOf)}`,
        cell: (field) => `c${field}`,
        ready: new Set(fields.flatMap((_, n) => (isReady(types, n) ? n : []))),
      };
    },
    async *records(file, types) {
      const whole = `to_json({${fields.map(({ name }, n) => `${identifier(name)}: p${n}`).join(', ')}})::varchar`;
      const { batches } = await session.stream(
        `select ${whole}, ${fields.map((_, n) => text(n)).join(', ')} from ${rowsOf([file], extraDigitsIn([file], types))}`,
      );
      let line = 0;
      for await (const rows of batches as AsyncIterable<(string | null)[][]>) {
        yield* withNestedCells(
          [
            rows.map(([raw, ...cells]) => ({
              line: ++line,
              raw: raw ?? '',
              cells: cells.map((cell) => cell ?? ''),
            })),
          ],
          types,
        );
      }
    },
  };
}
