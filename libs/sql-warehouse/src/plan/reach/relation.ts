/**
 * What the prover knows about the rows that one operator gives.
 *
 * It tracks one kind of fact. For a value `v` of each row and a scan `s` of a partitioned table:
 * "the rows with `v = p` stay the same, whatever happens to the partitions of `s` outside
 * `band(p)`". A NULL `p` reaches only the NULL partition. Each fact holds whatever the other scans
 * read, so the facts of several scans can be used together.
 */
import { chain, compose, invert, width, type Band, type DayMap } from './day-map.js';

/** The SQL construct that made a fact unprovable, and clues to where it is written. */
export interface Cause {
  readonly construct: string;
  readonly offset?: number;
  readonly clue?: 'join' | 'group' | 'distinct' | 'limit' | 'window' | 'collate';
  readonly name?: string;
  /** Tells one window from another with the same function. */
  readonly frame?: string;
}

/** One scan of a table. A self-join has two. */
export interface Scan {
  readonly table: string;
}

/** Some value of each row. It need not be a column any more: it may have been projected away. */
export interface Variable {
  /** The reason to give if no fact about it is known. */
  readonly cause: Cause;
}

/** A column or expression: `map(variable)`, and NULL exactly when the variable is. */
export interface Term {
  readonly variable: Variable;
  readonly map: DayMap;
  /** It is a whole day even if its type is TIMESTAMP, as `dt + interval 1 day` is. */
  readonly midnight?: boolean;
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
export type Facts = ReadonlyMap<Scan, Fact>;

export interface Relation {
  readonly columns: readonly Term[];
  readonly scans: readonly Scan[];
  readonly facts: ReadonlyMap<Variable, Facts>;
  /** For each scan on which no value has a band, the construct that removed the last band. */
  readonly lost: ReadonlyMap<Scan, Cause>;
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

/** Rows that depend on no partitioned table. */
export function constantRows(count: number): Relation {
  const columns = unknownTerms(count, {
    construct: 'a partition column that comes from elsewhere',
  });
  const empty = { facts: new Map(), lost: new Map(), origins: new Map(), merged: new Map() };
  return { columns, scans: [], links: [], ...empty };
}

function factOf(relation: Relation, { variable, map }: Term, scan: Scan): Fact {
  const lost = variable.cause.offset === undefined ? relation.lost.get(scan) : undefined;
  const fact = relation.facts.get(variable)?.get(scan) ?? lost ?? variable.cause;
  return isBand(fact) ? compose(invert({ from: map, to: map }), fact) : fact;
}

export function factsOf(relation: Relation, term: Term): [Scan, Fact][] {
  return relation.scans.map((scan) => [scan, factOf(relation, term, scan)]);
}

export function originsOf(relation: Relation, { variable, map }: Term): Origin[] | undefined {
  return relation.origins
    .get(variable)
    ?.map((origin) => ({ ...origin, map: chain(origin.map, map) }));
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
      for (const [scan, onward] of facts.get(to) ?? []) {
        if (!isBand(onward)) continue;
        const found = compose(band, onward);
        const held = facts.get(from)?.get(scan);
        if (isBand(held) && width(held) <= width(found)) continue;
        facts.set(from, new Map([...(facts.get(from) ?? []), [scan, found]]));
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
    facts.set(variable, new Map([...known].map(([scan, fact]) => [scan, after(fact)])));
  }
  return noteLost(propagate({ ...relation, facts }), cause);
}

export function noteLost(relation: Relation, cause: Cause): Relation {
  const all = [...relation.facts.values()];
  const gone = relation.scans.filter((scan) => !all.some((facts) => isBand(facts.get(scan))));
  return {
    ...relation,
    lost: new Map([...gone.map((scan) => [scan, cause] as const), ...relation.lost]),
  };
}
