/** A model's checks, as plain data. */
import { MwError, type Shape } from '@mw/partitioned-store';
import type { Session } from '@mw/partitioned-store/duckdb';
import { identifier, literal, nodesOf, parseSql } from '@mw/partitioned-store/duckdb/internal';
import { didYouMean } from '@mw/partitioned-store/internal';
import type { Header } from '../model/header.js';
import type { Yaml } from '../model/yaml.js';
import { volatileSalt } from '../plan/clock.js';

export type Severity = 'error' | 'warn';

type Rule =
  /** `broken` is a SQL condition that is true for a row that fails the check. */
  | { readonly kind: 'row'; readonly broken: string; readonly expect?: string }
  | { readonly kind: 'unique' }
  | { readonly kind: 'references'; readonly table: string; readonly column: string };

export type Check = Rule & {
  readonly name: string;
  readonly severity: Severity;
  /** Changes when the check must run again. */
  readonly key: string;
  /** The model's columns that it names. */
  readonly columns: readonly string[];
  readonly line: number;
};

export function checksOf({ value: header, lineOf }: Yaml<Header>): Check[] {
  const checks: Check[] = [];
  const adder =
    (line: number, severity: Severity = 'error', given?: string) =>
    (name: string, columns: readonly string[], rule: Rule) => {
      const salt = volatileSalt(rule.kind === 'row' ? (rule.expect ?? '') : '');
      const key = JSON.stringify([severity, columns, rule, ...salt]);
      checks.push({ ...rule, name: given ?? name, severity, key, columns, line });
    };
  const anyNull = (columns: readonly string[]): Rule => ({
    kind: 'row',
    broken: columns.map((column) => `${identifier(column)} is null`).join(' or '),
  });

  if (header.grain) {
    const add = adder(lineOf(['grain']));
    add(`grain (${header.grain.join(', ')}) is not null`, header.grain, anyNull(header.grain));
    add(`grain (${header.grain.join(', ')}) is unique`, header.grain, { kind: 'unique' });
  }
  for (const [index, check] of (header.checks ?? []).entries()) {
    const add = adder(lineOf(['checks', index]), check.severity, check.name);
    const { not_null: notNull = [], unique, expect, accepted = {}, references = {} } = check;
    for (const column of notNull) add(`${column} is not null`, [column], anyNull([column]));
    if (unique) add(`(${unique.join(', ')}) is unique`, unique, { kind: 'unique' });
    if (expect !== undefined) {
      const name = expect.trim().replace(/\s+/g, ' ');
      add(name, [], { kind: 'row', broken: `not (${expect}\n)`, expect });
    }
    for (const [column, values] of Object.entries(accepted)) {
      const list = values.map((value) => literal(String(value))).join(', ');
      const broken = `${identifier(column)} not in (${list})`;
      add(`${column} is one of ${values.join(', ')}`, [column], { kind: 'row', broken });
    }
    for (const [own, target] of Object.entries(references)) {
      const [layer = '', name = '', ...column] = target.split('.');
      const table = `${layer}.${name}`.toLowerCase();
      add(`${own} references ${target}`, [own], {
        kind: 'references',
        table,
        column: column.join('.'),
      });
    }
  }
  return checks;
}

/**
 * Refuses an `expect` that looks at more than one row. This rule lets a build check only the
 * partitions that changed.
 */
export async function checkIsRowLocal(session: Session, condition: string): Promise<void> {
  const nodes = nodesOf((await parseSql(session, `select ${condition}`)).statements);
  const selects = nodes.filter((node) => node.type === 'SELECT_NODE');
  if (selects.length > 1 || nodes.some((node) => node.class === 'WINDOW')) {
    throw new MwError(
      'BAD_HEADER',
      'an expect is a condition on one row, with no subquery or window',
      {
        hint: 'Compute the comparison in a separate model, and put the expect there.',
      },
    );
  }
}

/** Finds a column in any letter case, and returns its name as the table spells it. */
export function columnNamed(
  shape: Pick<Shape, 'columns'>,
  name: string,
  place: { file: string; line: number },
): string {
  const names = shape.columns.map((column) => column.name);
  const found = names.find((each) => each.toLowerCase() === name.toLowerCase());
  if (found !== undefined) return found;
  const hint = didYouMean(name, names) ?? `The columns are ${names.join(', ')}.`;
  throw new MwError('UNKNOWN_COLUMN', `no column named ${name}`, { ...place, hint });
}
