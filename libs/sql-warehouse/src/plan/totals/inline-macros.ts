/** Writes a model's macros out in its parse tree, so that the aggregates inside them can be kept. */
import type { Session } from '@mw/partitioned-store/duckdb';
import {
  bindSql,
  nodesOf,
  parseSql,
  printSql,
  type TreeNode,
} from '@mw/partitioned-store/duckdb/internal';
import { unlessSqlError } from '../../model/bind.js';
import { argumentsFor, expressionOf, nodesOfMacros, type Macro } from '../../model/macros/macro.js';
import type { Model } from '../../model/model.js';
import { findReads } from '../../model/reads.js';
import { bareName, isExpression, replaced, type Query, type Select } from './query-tree.js';
import { callsIn } from './split.js';

/**
 * The tree to look for aggregates in. Macros are written out only if DuckDB then binds the same
 * plan, which rules out a name that means something else in its new place. Undefined if a macro
 * still hides an aggregate or a window, since it would be taken for a function of one row.
 * @param session Has bound the model.
 */
export async function withMacrosInlined(
  session: Session,
  model: Model,
  parsed: Query,
  aggregates: ReadonlySet<string>,
): Promise<Query | undefined> {
  const { macros, tables } = model.statement;
  if (macros.every(({ kind }) => kind === 'variable')) return parsed;
  const star = (await parseSql(session, 'from t')).statements[0]?.node as Select;
  const inlined = inline(parsed, new Map(macros.map((macro) => [macro.name, macro])), star);
  const planOf = async (query: Query) =>
    JSON.stringify(await bindSql(session, await printSql(session, query)), planReplacer());
  const compare = async () => (await planOf(inlined)) === (await planOf(parsed));
  const query = (await compare().catch(unlessSqlError)) ? inlined : parsed;

  const left = findReads(model, nodesOf(query), new Set(tables.keys())).macros;
  const hides = nodesOfMacros(left.filter(({ kind }) => kind === 'scalar')).some(
    (node) =>
      node.class === 'WINDOW' || (isExpression(node) && callsIn(node, aggregates).length > 0),
  );
  return hides ? undefined : query;
}

/** Leaves out names and positions, and numbers a plan's tables in the order in which they come. */
function planReplacer() {
  const numbers = new Map<unknown, number>();
  return (key: string, value: unknown) => {
    if (/^(alias$|query_location)/.test(key)) return undefined;
    if (!/^(table|cte|group|groupings|aggregate|window|unnest|mark)_index$/.test(key)) return value;
    if (!numbers.has(value)) numbers.set(value, numbers.size + 1);
    return numbers.get(value);
  };
}

/** @param star The tree of `from t`, which is what `query_table` stands for. */
function inline<T>(tree: T, macros: ReadonlyMap<string, Macro>, star: Select): T {
  return replaced(tree, (node) => {
    const isTable = node.type === 'TABLE_FUNCTION';
    const call = (isTable ? node.function : node) as TreeNode;
    const macro = call.class === 'FUNCTION' && macros.get(String(call.function_name).toLowerCase());
    if (!macro || macro.kind !== (isTable ? 'table' : 'scalar')) return undefined;
    const form = macro.forms.find((each) => argumentsFor(each, call));
    const values = form && argumentsFor(form, call);
    if (!form || !values) return undefined;

    const body = isTable ? (form.body.nodes[0]?.node as TreeNode) : expressionOf(form.body);
    const filled = inline(
      replaced(body, (part) => substitute(part, values, star)),
      macros,
      star,
    );
    if (!isTable) return { ...filled, alias: node.alias };
    const { sample, column_name_alias } = node;
    const alias = node.alias === '' ? macro.name : node.alias;
    return { type: 'SUBQUERY', alias, sample, column_name_alias, subquery: { node: filled } };
  });
}

/** What takes the place of a parameter, or of `query_table` of one. */
function substitute(
  node: TreeNode,
  values: ReadonlyMap<string, TreeNode>,
  star: Select,
): TreeNode | undefined {
  const valueOf = (part: TreeNode) =>
    isExpression(part) ? values.get(bareName(part) ?? '') : undefined;
  const call = node.function as
    { function_name: string; arguments: { expression: TreeNode }[] } | undefined;
  const [argument] = call?.function_name === 'query_table' ? call.arguments : [];
  const table = argument && (valueOf(argument.expression) ?? argument.expression);
  const text = (table?.literal as { text?: string } | undefined)?.text;
  const path = text?.split('.') ?? (table?.column_names as string[] | undefined);
  if (!path) {
    const value = valueOf(node);
    return value && { ...value, alias: node.alias };
  }
  const { alias, sample, column_name_alias } = node;
  const names = { catalog_name: '', schema_name: path.at(-2) ?? '', table_name: path.at(-1) };
  const from = { ...star.from_table, ...names, qualified_name: { path } };
  const subquery = { node: { ...star, from_table: from } };
  return { type: 'SUBQUERY', alias, sample, column_name_alias, subquery };
}
