/**
 * Follows a bound plan from its scans to its result. It knows a list of safe operators, and proves
 * nothing about a plan that has any other.
 */
import { withClockChange, type ClockChanges } from './clock-changes.js';
import { comparisonsIn, linksOf } from './conditions.js';
import { aggregate, distinct, window } from './groups.js';
import { combine, join } from './joins.js';
import { functionName, type Operator } from './plan-tree.js';
import { findingsOfFilter, findingsOfJoin, type Finding } from './probes.js';
import { constantRows, dependOnNeighbours, propagate } from './relation.js';
import { unknownTerm, unknownTerms, Unprovable, type Cause, type Relation } from './relation.js';
import { scan, type Setting } from './scans.js';
import { termOf } from './terms.js';

/**
 * A limit on the work. A CTE is analysed again at each use, so a chain of them could take
 * exponential time.
 */
const MAX_OPERATORS = 20_000;

/** Table functions whose rows depend only on the row that they are called for. */
const ROW_FUNCTIONS = ['unnest', 'range', 'generate_series', 'json_each', 'json_tree'];

const GENERATED: Cause = { construct: 'a partition column that is unnested or generated' };

function unknownForm({ type }: Operator): Unprovable {
  const name = type.replace('LOGICAL_', '').replaceAll('_', ' ');
  return new Unprovable({ construct: `${name}, which the prover does not follow` });
}

/** @param clock How the plan differs from that of the last build. */
export function analysePlan(plan: Operator, setting: Setting, clock: ClockChanges = new Map()) {
  const { timezone } = setting;
  const findings: Finding[] = [];
  /** A recursive CTE's own rows have no definition to look into. */
  const ctes = new Map<number | undefined, Operator | 'recursive'>();
  let budget = MAX_OPERATORS;

  /** @param required Columns that a filter directly above needs to be true. */
  function analyse(operator: Operator, required: readonly number[] = []): Relation {
    if (--budget < 0) throw new Unprovable({ construct: 'a query too large to follow' });
    const changes = clock.get(operator) ?? [];
    const child = (index = 0, needs?: readonly number[]) => {
      const node = operator.children[index];
      if (!node) throw unknownForm(operator);
      return changes.reduce(
        (input, change) =>
          change.subject === 'series'
            ? input
            : withClockChange(input, termOf(change.subject, input), change),
        analyse(node, needs),
      );
    };
    /** @param first The position of the first column that the operator generates. */
    const withSeries = (relation: Relation, first: number) =>
      changes.reduce((rows, change) => {
        const column = change.subject === 'series' ? rows.columns[first] : undefined;
        if (!column || rows.columns.length > first + 1) throw unknownForm(operator);
        return withClockChange(rows, column, change);
      }, relation);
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
          ? withSeries(lateral(operator, child()), 0)
          : scan(operator, setting);
      case 'DUMMY_SCAN':
        return constantRows(1, timezone);
      case 'EMPTY_RESULT':
        return constantRows(operator.return_types?.length ?? 0, timezone);
      // The values that a subquery is correlated on. More of them would change no result, so
      // they can be thought of as every possible value: a constant.
      case 'DELIM_GET':
        return constantRows(operator.chunk_types?.length ?? 0, timezone);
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
        const comparisons = expressions.flatMap((condition) => comparisonsIn(condition, input));
        findings.push(...findingsOfFilter(expressions, comparisons, input));
        return narrowed(propagate({ ...input, links: [...input.links, ...linksOf(comparisons)] }));
      }
      case 'ORDER_BY':
        return narrowed(child());
      case 'UNNEST': {
        const input = child();
        const columns = [...input.columns, ...unknownTerms(expressions.length, GENERATED)];
        return withSeries({ ...input, columns }, input.columns.length);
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
        const right = child(1);
        const onlyMatches = marks && required.includes(left.columns.length);
        const joined = join(operator, left, right, onlyMatches);
        findings.push(...findingsOfJoin(operator, left, right, onlyMatches));
        return joined;
      }
      case 'UNION':
      case 'EXCEPT':
      case 'INTERSECT':
        return combine(
          operator.children.map((branch) => analyse(branch)),
          operator.column_count ?? 0,
          timezone,
        );
      case 'MATERIALIZED_CTE':
        if (operator.children[0]) ctes.set(operator.table_index, operator.children[0]);
        return child(1);
      case 'RECURSIVE_CTE': {
        ctes.set(operator.table_index, 'recursive');
        const cause = { construct: 'a recursive CTE' };
        const rows = dependOnNeighbours(
          combine([child(0), child(1)], 0, timezone),
          new Map(),
          cause,
        );
        return { ...rows, columns: unknownTerms(operator.column_count ?? 0, cause) };
      }
      case 'CTE_REF': {
        const definition = ctes.get(operator.cte_index);
        const count = operator.chunk_types?.length ?? 0;
        const rows =
          definition === 'recursive'
            ? constantRows(count, timezone)
            : definition && analyse(definition);
        if (rows?.columns.length !== count) throw unknownForm(operator);
        return rows;
      }
      default:
        throw unknownForm(operator);
    }
  }
  return { relation: analyse(plan), findings };
}

/** A table function that is called for each row of `input`. */
function lateral(operator: Operator, input: Relation): Relation {
  const { column_indexes: own = [], projected_input: passed = [] } = operator;
  if (!ROW_FUNCTIONS.includes(functionName(operator))) throw unknownForm(operator);
  if (input.axes.length > 0 && operator.source_ordinality !== 'WITHOUT_ORDINALITY')
    throw unknownForm(operator);
  const columns = [
    ...unknownTerms(own.length, GENERATED),
    ...passed.map((index) => input.columns[index] ?? unknownTerm(GENERATED)),
  ];
  return { ...input, columns };
}
