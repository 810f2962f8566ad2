/**
 * The reach prover: from a bound plan, which partitions of each input one output partition
 * depends on. It knows a list of safe operators. Anything else makes the reach `all`.
 */
import { comparisonsIn, linksOf } from './conditions.js';
import { SAME, type Band } from './day-map.js';
import { aggregate, distinct, window } from './groups.js';
import { combine, join } from './joins.js';
import { functionName, type Operator } from './plan-tree.js';
import {
  constantRows,
  dependOnNeighbours,
  factsOf,
  isBand,
  originsOf,
  propagate,
} from './relation.js';
import {
  unknownTerm,
  unknownTerms,
  Unprovable,
  type Cause,
  type Origin,
  type Relation,
} from './relation.js';
import { termOf } from './terms.js';

export interface Proof {
  /**
   * For each partitioned input, the bands that make up its reach, or the reason that its reach is
   * `all`.
   */
  readonly reach: ReadonlyMap<string, readonly Band[] | Cause>;
  /** When known, every output partition comes from one of these. */
  readonly origins: readonly Origin[] | undefined;
}

/**
 * A limit on the work. A CTE is analysed again at each use, so a chain of them could take
 * exponential time.
 */
const MAX_OPERATORS = 20_000;

/** Table functions whose rows depend only on the row that they are called for. */
const ROW_FUNCTIONS = ['unnest', 'range', 'generate_series', 'json_each', 'json_tree'];

const GENERATED: Cause = { construct: 'a partition column that is unnested or generated' };

/**
 * @param output The position of the output's partition column.
 * @param partitions The partition column of each partitioned input.
 */
export function prove(
  plan: Operator,
  output: number,
  partitions: ReadonlyMap<string, string>,
): Proof {
  const allBecause = (cause: Cause) =>
    new Map([...partitions.keys()].map((table) => [table, cause]));
  try {
    const relation = analyser(partitions)(plan);
    const column = relation.columns[output];
    if (!column) throw unknownForm(plan);
    const reach = new Map<string, readonly Band[] | Cause>();
    for (const [{ table }, fact] of factsOf(relation, column)) {
      const soFar = reach.get(table) ?? [];
      if ('construct' in soFar) continue;
      const repeated = soFar.some((band) => JSON.stringify(band) === JSON.stringify(fact));
      reach.set(table, !isBand(fact) ? fact : repeated ? soFar : [...soFar, fact]);
    }
    const unused = allBecause({ construct: 'a table that is named, and whose rows are not used' });
    return { reach: new Map([...unused, ...reach]), origins: originsOf(relation, column) };
  } catch (error) {
    if (!(error instanceof Unprovable)) throw error;
    return { reach: allBecause(error.reason), origins: undefined };
  }
}

function unknownForm({ type }: Operator): Unprovable {
  const name = type.replace('LOGICAL_', '').replaceAll('_', ' ');
  return new Unprovable({ construct: `${name}, which the prover does not follow` });
}

function analyser(partitions: ReadonlyMap<string, string>) {
  /** A recursive CTE's own rows have no definition to look into. */
  const ctes = new Map<number | undefined, Operator | 'recursive'>();
  let budget = MAX_OPERATORS;

  /** @param required Columns that a filter directly above needs to be true. */
  function analyse(operator: Operator, required: readonly number[] = []): Relation {
    if (--budget < 0) throw new Unprovable({ construct: 'a query too large to follow' });
    const child = (index = 0, needs?: readonly number[]) => {
      const node = operator.children[index];
      if (!node) throw unknownForm(operator);
      return analyse(node, needs);
    };
    const { expressions = [] } = operator;
    const narrowed = (relation: Relation) => {
      const kept = [...(operator.projection_map ?? []), ...(operator.projections ?? [])];
      if (kept.length === 0) return relation;
      return {
        ...relation,
        columns: kept.map((index) => relation.columns[index] ?? unknownTerm(GENERATED)),
      };
    };

    switch (operator.type.replace('LOGICAL_', '')) {
      case 'GET':
        return operator.children.length > 0
          ? lateral(operator, child())
          : scan(operator, partitions);
      case 'DUMMY_SCAN':
        return constantRows(1);
      case 'EMPTY_RESULT':
        return constantRows(operator.return_types?.length ?? 0);
      // The values that a subquery is correlated on. More of them would change no result, so
      // they can be thought of as every possible value: a constant.
      case 'DELIM_GET':
        return constantRows(operator.chunk_types?.length ?? 0);
      case 'EXPRESSION_GET':
        return { ...child(), columns: unknownTerms(operator.expr_types?.length ?? 0, GENERATED) };
      case 'PROJECTION': {
        const input = child();
        return { ...input, columns: expressions.map((expression) => termOf(expression, input)) };
      }
      case 'FILTER': {
        const input = child(
          0,
          expressions.flatMap((each) =>
            each.expression_class === 'BOUND_REF' ? (each.index ?? []) : [],
          ),
        );
        const links = linksOf(expressions.flatMap((condition) => comparisonsIn(condition, input)));
        return narrowed(propagate({ ...input, links: [...input.links, ...links] }));
      }
      case 'ORDER_BY':
        return narrowed(child());
      case 'UNNEST': {
        const input = child();
        return {
          ...input,
          columns: [...input.columns, ...unknownTerms(expressions.length, GENERATED)],
        };
      }
      case 'AGGREGATE_AND_GROUP_BY':
        return aggregate(operator, child());
      case 'DISTINCT':
        return distinct(operator, child());
      case 'WINDOW':
        return window(operator, child());
      case 'LIMIT':
        return dependOnNeighbours(child(), new Map(), {
          construct: 'LIMIT or OFFSET',
          clue: 'limit',
        });
      case 'SAMPLE':
        return dependOnNeighbours(child(), new Map(), { construct: 'a sample' });
      case 'CROSS_PRODUCT':
      case 'COMPARISON_JOIN':
      case 'ANY_JOIN':
      case 'DELIM_JOIN':
      case 'ASOF_JOIN': {
        // A mark join adds one column to its left rows, so the others keep their positions.
        const marks = operator.join_type === 'MARK' && !operator.left_projection_map?.length;
        const left = child(0, marks ? required : []);
        return join(operator, left, child(1), marks && required.includes(left.columns.length));
      }
      case 'UNION':
      case 'EXCEPT':
      case 'INTERSECT':
        return combine(
          operator.children.map((branch) => analyse(branch)),
          operator.column_count ?? 0,
        );
      case 'MATERIALIZED_CTE':
        if (operator.children[0]) ctes.set(operator.table_index, operator.children[0]);
        return child(1);
      case 'RECURSIVE_CTE': {
        ctes.set(operator.table_index, 'recursive');
        const cause = { construct: 'a recursive CTE' };
        const rows = dependOnNeighbours(combine([child(0), child(1)], 0), new Map(), cause);
        return { ...rows, columns: unknownTerms(operator.column_count ?? 0, cause) };
      }
      case 'CTE_REF': {
        const definition = ctes.get(operator.cte_index);
        const count = operator.chunk_types?.length ?? 0;
        const rows =
          definition === 'recursive' ? constantRows(count) : definition && analyse(definition);
        if (rows?.columns.length !== count) throw unknownForm(operator);
        return rows;
      }
      default:
        throw unknownForm(operator);
    }
  }
  return analyse;
}

function scan(operator: Operator, partitions: ReadonlyMap<string, string>): Relation {
  const { column_indexes: read = [], names = [], function_data: source } = operator;
  const rows = constantRows(read.length);
  const table = `${source?.schema ?? ''}.${source?.table ?? ''}`;
  const column = partitions.get(table);
  if (column === undefined) return rows;

  const reading = { table };
  const key = unknownTerm({ construct: 'a partition column that comes from elsewhere' });
  return {
    ...rows,
    columns: rows.columns.map((other, n) => (names[read[n]?.index ?? -1] === column ? key : other)),
    scans: [reading],
    facts: new Map([[key.variable, new Map([[reading, SAME]])]]),
    origins: new Map([[key.variable, [{ table, map: [] }]]]),
  };
}

/** A table function that is called for each row of `input`. */
function lateral(operator: Operator, input: Relation): Relation {
  const { column_indexes: own = [], projected_input: passed = [] } = operator;
  if (!ROW_FUNCTIONS.includes(functionName(operator))) throw unknownForm(operator);
  if (input.scans.length > 0 && operator.source_ordinality !== 'WITHOUT_ORDINALITY')
    throw unknownForm(operator);
  const columns = [
    ...unknownTerms(own.length, GENERATED),
    ...passed.map((index) => input.columns[index] ?? unknownTerm(GENERATED)),
  ];
  return { ...input, columns };
}
