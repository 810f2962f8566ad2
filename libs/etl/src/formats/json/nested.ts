/** Lists and structs, from JSON. Their shape is checked here, and their leaves are cast in SQL. */
import { MwError } from '@mw/partitioned-store';
import { isNested, partsOf, type SourceType } from '../../source/column-type.js';
import type { FieldTypes, TextRecord } from '../batch.js';
import { plainToken } from './extended.js';
import { isFieldName, matchKeys } from './struct-keys.js';
import { isCompound, membersOf, partsOfJson, syntaxProblem, TooDeep, unquote } from './tokens.js';

/** A value does not have the shape of its type. */
export class ShapeMismatch extends Error {}

/** The code of the error that ends a reading, because a struct needs another field. */
export const NEW_KEY = 'NEW_KEY';

const shown = (token: string) => (token.length > 60 ? `${token.slice(0, 60)}…` : token);

/** A value as the cell of a column of `type`. Without a type, it is kept as text. */
export function cellOf(written: string, type: SourceType | undefined): string {
  if (written === 'null') return '';
  if (type === 'json') return written;
  if (type !== undefined && isNested(type))
    return written === '""' ? '' : withTextLeaves(written, type);
  const token = type === undefined ? written : plainToken(written);
  if (token === 'null') return '';
  if (type !== undefined && isCompound(token))
    throw new ShapeMismatch(`${shown(token)} is a list or object, not ${type}`);
  const text = unquote(token);
  if (token.includes('\\u') && /\p{Cs}/u.test(text))
    throw new ShapeMismatch(`${shown(token)} has half of a surrogate pair`);
  return text;
}

/** The same JSON with every leaf as a string, so that DuckDB reads no number as a double. */
function withTextLeaves(token: string, type: SourceType): string {
  const parts = partsOf(type);
  if (token === 'null') return token;
  if ('scalar' in parts)
    return JSON.stringify(cellOf(token, type === 'undeclared' ? undefined : type) || null);
  if (!token.startsWith('item' in parts ? '[' : '{'))
    throw new ShapeMismatch(`${shown(token)} is not ${'item' in parts ? 'a list' : 'an object'}`);
  if ('item' in parts)
    return `[${partsOfJson(token)
      .map((item) => withTextLeaves(item, parts.item))
      .join()}]`;

  const filled = new Set<number>();
  const members = matchKeys(membersOf(token), parts.fields).map(({ key, value, name, index }) => {
    if (index === undefined) {
      const problem = `its struct has no field ${shown(JSON.stringify(key))}`;
      if (isFieldName(name)) throw new MwError(NEW_KEY, problem);
      throw new ShapeMismatch(`${problem}, and that can't name one: make the column json`);
    }
    if (filled.has(index)) throw new ShapeMismatch(`the field ${name} is given twice`);
    filled.add(index);
    return `"f${index}":${withTextLeaves(value, parts.fields[index]?.[1] ?? 'undeclared')}`;
  });
  return `{${members.join()}}`;
}

/** For a format whose cells are text: reads the cells of nested columns as JSON. */
export async function* withNestedCells(
  batches: AsyncIterable<readonly TextRecord[]> | Iterable<readonly TextRecord[]>,
  types: FieldTypes,
): AsyncGenerator<readonly TextRecord[]> {
  const fields = types.flatMap((type, field) => (isNested(type) ? field : []));
  const convert = (record: TextRecord): TextRecord => {
    const cells = [...record.cells];
    for (const field of record.fault ? [] : fields) {
      const text = cells[field]?.trim() ?? '';
      try {
        const problem = text && syntaxProblem(text);
        if (problem) throw new ShapeMismatch(problem);
        cells[field] = text && cellOf(text, types[field]);
      } catch (error) {
        if (!(error instanceof ShapeMismatch || error instanceof TooDeep)) throw error;
        return { ...record, field, fault: error.message || 'it is nested too deeply' };
      }
    }
    return { ...record, cells };
  };
  for await (const records of batches) yield fields.length === 0 ? records : records.map(convert);
}
