/**
 * What the prover knows about the rows that one operator gives.
 *
 * It tracks one kind of fact. For a value `v` of each row and a column `c` of a scan: "the rows with
 * `v = p` stay the same, whatever happens to the scan's rows whose `c` is outside `band(p)`". A NULL
 * `p` reaches only NULL. A date or timestamp is followed by its day, and the only band of any other
 * type is `p` itself. Each fact holds whatever the other scans read, so the facts of several scans
 * can be used together.
 */
import type { Column } from '@mw/partitioned-store';
import { chain, compose, invert, width, type Band, type DayMap } from './day-map.js';
import type { Label } from './labels.js';

/** The SQL construct that made a fact unprovable, and clues to where it is written. */
export interface Cause {
  readonly construct: string;
  readonly offset?: number;
  readonly clue?: 'join' | 'group' | 'distinct' | 'limit' | 'window' | 'collate' | 'computed';
  readonly name?: string;
  /** Tells one window from another with the same function. */
  readonly frame?: string;
}

/** One scan of a table. A self-join has two. */
export interface Scan {
  readonly table: string;
  /** Set if it stands for the clock: the days whose rows the passing of time may have changed. */
  readonly clock?: { readonly first: number; readonly last: number };
}

/** A column of a scan, by which its rows can be told apart. */
export interface Axis {
  readonly scan: Scan;
  readonly column?: Column;
}

/** Some value of each row. It need not be a column any more: it may have been projected away. */
export interface Variable {
  /** The reason to give if no fact about it is known. */
  readonly cause: Cause;
  /** If known: it is NULL, or a value that one of these has in some row. */
  readonly sources?: readonly Axis[];
  /** It is the constant 1 January 1970. */
  readonly isDayZero?: boolean;
}

/** A column or expression: `map(variable)`, and NULL exactly when the variable is. */
export interface Term {
  readonly variable: Variable;
  readonly map: DayMap;
  /** It is a whole day even if its type is TIMESTAMP, as `dt + interval 1 day` is. */
  readonly midnight?: boolean;
  /** Set if its day is known only to be from `map(variable)` to `upper(variable)`. */
  readonly upper?: DayMap;
  /** Set if it is no date, but the name of the period that starts on that day. */
  readonly label?: Label;
}

/** In every row, `to` is within `band(from)`, or both are NULL. */
export interface Link {
  readonly from: Variable;
  readonly to: Variable;
  readonly band: Band;
}

/** A value is `map(d)` for some partition `d` that `table` has. */
export interface Origin {
  readonly table: string;
  readonly map: DayMap;
}

export type Fact = Band | Cause;
export type Facts = ReadonlyMap<Axis, Fact>;

export interface Relation {
  readonly columns: readonly Term[];
  readonly timezone: string;
  readonly axes: readonly Axis[];
  readonly facts: ReadonlyMap<Variable, Facts>;
  /** For each axis on which no value has a band, the construct that removed the last, oldest first. */
  readonly lost: ReadonlyMap<Axis, Cause>;
  readonly links: readonly Link[];
  /** For a variable that has them, every value comes from one of these. */
  readonly origins: ReadonlyMap<Variable, readonly Origin[]>;
  /** Variables that equal the `coalesce` of a full join's keys. */
  readonly merged: ReadonlyMap<Variable, readonly Term[]>;
}

/** The plan has an operator that the prover does not understand, so nothing can be proved. */
export class Unprovable extends Error {
  constructor(readonly reason: Cause) {
    super(reason.construct);
  }
}

export const isBand = (fact: Fact | undefined): fact is Band =>
  fact !== undefined && 'from' in fact;

export const unknownTerm = (cause: Cause): Term => ({ variable: { cause }, map: [] });

export const unknownTerms = (count: number, cause: Cause): Term[] =>
  Array.from({ length: count }, () => unknownTerm(cause));

export const upperOf = ({ map, upper }: Term): DayMap => upper ?? map;

/** Whether a term is just its variable. */
export const isPlain = ({ map, upper, label }: Term): boolean =>
  map.length === 0 && !upper && !label;

/** A new value that is NULL, or else what one of `terms` is in some row. */
export function copyOf(terms: readonly Term[], cause: Cause): Term {
  const sources = terms.map((term) => (isPlain(term) ? term.variable.sources : undefined));
  const isKnown = sources.length > 0 && sources.every((each) => each !== undefined);
  return { variable: { cause, ...(isKnown && { sources: sources.flat() }) }, map: [] };
}

/** Rows that depend on no table. */
export function constantRows(count: number, timezone: string): Relation {
  const columns = unknownTerms(count, {
    construct: 'a partition column that comes from elsewhere',
  });
  const empty = { facts: new Map(), lost: new Map(), origins: new Map(), merged: new Map() };
  return { columns, timezone, axes: [], links: [], ...empty };
}

export function factOf(relation: Relation, term: Term, axis: Axis): Fact {
  const { variable, map } = term;
  const lost = variable.cause.offset === undefined ? relation.lost.get(axis) : undefined;
  const fact = relation.facts.get(variable)?.get(axis) ?? lost ?? variable.cause;
  return isBand(fact) ? compose(invert({ from: map, to: upperOf(term) }), fact) : fact;
}

export function factsOf(relation: Relation, term: Term): [Axis, Fact][] {
  return relation.axes.map((axis) => [axis, factOf(relation, term, axis)]);
}

export function originsOf(relation: Relation, term: Term): Origin[] | undefined {
  const origins = (term.upper ?? term.label) ? undefined : relation.origins.get(term.variable);
  return origins?.map((origin) => ({ ...origin, map: chain(origin.map, term.map) }));
}

/**
 * Derives new bands from links. Every band that it finds is correct, so it is safe to stop before
 * all are found.
 */
export function propagate(relation: Relation): Relation {
  const facts = new Map(relation.facts);
  for (let round = 0, improved = true; improved && round <= relation.links.length; round++) {
    improved = false;
    for (const { from, to, band } of relation.links) {
      for (const [axis, onward] of facts.get(to) ?? []) {
        if (!isBand(onward)) continue;
        const found = compose(band, onward);
        const held = facts.get(from)?.get(axis);
        if (isBand(held) && width(held) <= width(found)) continue;
        facts.set(from, new Map([...(facts.get(from) ?? []), [axis, found]]));
        improved = true;
      }
    }
  }
  return { ...relation, facts };
}

/**
 * The effect of an operator that makes each row depend on others: a group, a window, a limit.
 * @param neighbours For a variable, the band of its values that holds every such other row. A
 * variable with none loses its facts.
 */
export function dependOnNeighbours(
  relation: Relation,
  neighbours: ReadonlyMap<Variable, Band>,
  cause: Cause,
): Relation {
  const facts = new Map<Variable, Facts>();
  for (const [variable, known] of relation.facts) {
    const band = neighbours.get(variable);
    const after = (fact: Fact) => (!isBand(fact) ? fact : band ? compose(band, fact) : cause);
    facts.set(variable, new Map([...known].map(([axis, fact]) => [axis, after(fact)])));
  }
  return noteLost(propagate({ ...relation, facts }), cause);
}

export function noteLost(relation: Relation, cause: Cause): Relation {
  const all = [...relation.facts.values()];
  const gone = relation.axes.filter(
    (axis) => !relation.lost.has(axis) && !all.some((facts) => isBand(facts.get(axis))),
  );
  return {
    ...relation,
    lost: new Map([...relation.lost, ...gone.map((axis) => [axis, cause] as const)]),
  };
}
