/** SQL that rebuilds a list, a map or a struct from changed parts. NULL stays NULL. */
import { identifier, literal } from './quote.js';

/** Takes the SQL of a part, and gives the SQL of what it becomes. */
type Rewrite = (sql: string) => string;

/** The SQL for each kind of nested value. */
export const rebuildSql = {
  // An inner lambda may reuse a name, since its body reads nothing from an outer one.
  list: (sql: string, element: Rewrite): string =>
    `list_transform(${sql}, lambda mw_item: ${element('mw_item')})`,

  map: (sql: string, key: Rewrite, value: Rewrite): string => {
    const entries = rebuildSql.list(
      `map_entries(${sql})`,
      (entry) => `{key: ${key(fieldSql(entry, 'key'))}, value: ${value(fieldSql(entry, 'value'))}}`,
    );
    return `map_from_entries(${entries})`;
  },

  /** @param fields Each new field's name, and its SQL given a way to read the old fields. */
  struct: (
    sql: string,
    fields: (old: (name: string) => string) => readonly (readonly [name: string, sql: string])[],
  ): string => {
    const pairs = fields((name) => fieldSql(sql, name));
    const list = pairs.map(([name, value]) => `${identifier(name)}: ${value}`);
    return `if(${sql} is null, null, {${list.join(', ')}})`;
  },
};

const fieldSql = (sql: string, name: string) => `struct_extract(${sql}, ${literal(name)})`;
