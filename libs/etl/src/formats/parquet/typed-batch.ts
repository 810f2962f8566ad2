/** Batches of files that have types of their own. A column keeps its type, unless another is declared. */
import type { DataType } from '@mw/partitioned-store';
import type { ResultColumn } from '@mw/partitioned-store/duckdb';
import { identifier, literal, sqlType, storedColumns } from '@mw/partitioned-store/duckdb/internal';
import { typeName } from '@mw/partitioned-store/internal';
import type { InspectedFile } from '../../files/inspect.js';
import { inZone, type RepeatedTime } from '../../rows/casts/temporal.js';
import { columnsOfFields } from '../../rows/match-header.js';
import { isNested, storedType } from '../../source/column-type.js';
import type { Batch, FieldTypes, ReadContext } from '../batch.js';
import { withNestedCells } from '../json/nested.js';
import { localTimesSql, nanosecondsError, type ExtraDigits } from './timestamps.js';

/** A column of a file, with the type that a table would give it. */
export interface Field {
  readonly name: string;
  readonly type: DataType;
  /** It is a timestamp with no zone, which is read in the project's. */
  readonly local?: boolean;
  /** Its DuckDB type, once `exact` has been applied. */
  readonly given?: ResultColumn['type'];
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
      given: column.type,
      local: String(column.type) === 'TIMESTAMP',
      type: type === 'byte' || type === 'short' || type === 'integer' ? 'long' : type,
    };
  } catch {
    return { name, type: 'string' };
  }
}

/** Turns the wall-clock times in a value into instants. The query fails on one that has none, or two. */
function instantsSql(sql: string, field: Field, timezone: string, repeated: RepeatedTime): string {
  if (!field.given) return sql;
  const problem = literal(`the column ${field.name} has the time `);
  const skipped = ` which the clocks of ${timezone} skipped. To keep it, declare the column as text or json.`;
  const twice = ` which came twice as the clocks went back. Declare the column, with repeated_time: earlier or later.`;
  return localTimesSql(sql, field.given, (local) => {
    const cause = `if(${inZone(local, timezone, 'later')} is null, ${literal(skipped)}, ${literal(twice)})`;
    const failure = `error(concat(${problem}, ${local}, ',', ${cause}))`;
    return `if(isfinite(${local}), coalesce(${inZone(local, timezone, repeated)}, ${failure}), ${local}::timestamptz)`;
  });
}

/** @param rowsOf A table expression with `file_index`, and `p0`, `p1`... for the fields. */
export function typedBatch(
  { session, columns }: ReadContext,
  group: readonly InspectedFile[],
  fields: readonly Field[],
  rowsOf: (
    files: readonly InspectedFile[],
    extraDigitsOf: (field: number) => ExtraDigits,
  ) => string,
): Batch {
  const header = fields.map(({ name }) => name);
  const fed = columnsOfFields(header, columns);
  const hasZone = session.timezone !== 'UTC';
  // With no types, the files are only being looked at, to infer a declaration.
  const extraDigitsIn = (files: readonly InspectedFile[], types: FieldTypes) => (n: number) =>
    types.length === 0 || fed[n]?.truncate ? 'cut' : nanosecondsError(header[n] ?? '', files);
  const isReady = (types: FieldTypes, n: number) => {
    const declared = types[n];
    if (declared === undefined) return true;
    const { type, local } = fields[n] as Field;
    // Only the cast from text tells apart the two passes of an hour when clocks go back.
    if (local && hasZone) return false;
    return declared !== 'json' && typeName(storedType(declared)) === typeName(type);
  };
  const text = (n: number) =>
    typeof fields[n]?.type === 'string' ? `p${n}::varchar` : `to_json(p${n})::varchar`;
  return {
    files: group,
    header,
    nativeNumbers: true,
    types: fields.map(({ type }) => type),
    localTimes: fields.flatMap(({ local }, n) => (local && hasZone ? n : [])),
    direct: (some, types) => {
      if (types.some((type, n) => isNested(type) && !isReady(types, n))) return undefined;
      const extraDigitsOf = extraDigitsIn(some, types);
      const cells = fields.map((field, n) => {
        if (!isReady(types, n)) return `${text(n)} as c${n}`;
        const exact = field.exact?.(`p${n}`, extraDigitsOf(n)) ?? `p${n}`;
        const repeated = field.local ? 'later' : (fed[n]?.repeated_time ?? 'neither');
        const zoned = hasZone && types.length > 0;
        const value = zoned ? instantsSql(exact, field, session.timezone, repeated) : exact;
        return `${value}::${sqlType(field.type)} as c${n}`;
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
