/** The expressions that the prover understands. It treats any other as an unknown value. */
import { INTEGERS } from './constants.js';
import { chain, shiftBetween } from './day-map.js';
import { typeOf, type Expression } from './plan-tree.js';
import {
  copyOf,
  unknownTerm,
  Unprovable,
  type Cause,
  type Relation,
  type Term,
} from './relation.js';
import { isWholeDay, timeTerm } from './time-terms.js';

/** What an expression can refer to. */
export type Row = Pick<Relation, 'columns' | 'merged' | 'timezone'>;

export function termOf(expression: Expression, row: Row): Term {
  const cause: Cause = {
    construct: 'a partition column or key that is computed, and not by a shift or date_trunc',
    offset: expression.query_location,
    clue: 'computed',
  };
  if (expression.type !== 'OPERATOR_COALESCE')
    return knownTerm(expression, row) ?? unknownTerm(cause);
  const parts = (expression.children ?? []).map((child) => [termOf(child, row), child] as const);
  return (
    mergedKey(parts, row) ??
    copyOf(
      parts.map(([term]) => term),
      cause,
    )
  );
}

function knownTerm(expression: Expression, row: Row): Term | undefined {
  if (expression.expression_class === 'BOUND_REF') {
    const column = row.columns[expression.index ?? -1];
    if (!column) throw new Unprovable({ construct: 'a query plan of an unknown form' });
    return column;
  }
  const [first] = expression.children ?? [];
  if (expression.type === 'OPERATOR_CAST' && first && INTEGERS.includes(typeOf(first))) {
    const widens = INTEGERS.indexOf(typeOf(expression)) >= INTEGERS.indexOf(typeOf(first));
    return widens ? termOf(first, row) : undefined;
  }
  return timeTerm(expression, row.timezone, (argument) => termOf(argument, row));
}

/** The keys that a term is the `coalesce` of. Most terms are their own only key. */
export function keysOf(term: Term, { merged }: Pick<Relation, 'merged'>): Term[] {
  const keys = term.upper ? undefined : merged.get(term.variable);
  return (
    keys?.map(({ variable, map }) => ({
      variable,
      map: chain(map, term.map),
      label: term.label,
    })) ?? [term]
  );
}

/** `coalesce` of all of a full join's keys, in any order, each shifted by the same days or none. */
function mergedKey(parts: readonly (readonly [Term, Expression])[], row: Row): Term | undefined {
  const given = parts.flatMap(([term]) => keysOf(term, row));
  const label = given[0]?.label;
  if (given.some((term) => term.upper ?? term.label !== label)) return undefined;
  for (const [variable, keys] of row.merged) {
    const gaps = keys.map((key) => {
      const match = given.find((term) => term.variable === key.variable);
      return match && shiftBetween(key.map, match.map);
    });
    const [gap] = gaps;
    if (gap === undefined || given.length !== keys.length || gaps.some((each) => each !== gap))
      continue;
    const midnight = parts.every(([part, child]) => isWholeDay(part, child));
    return { variable, map: chain([gap]), midnight, label };
  }
  return undefined;
}
