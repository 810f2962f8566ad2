/** The result of a proof: the ways in which a query's rows can be computed a part at a time. */
import type { Column } from '@mw/partitioned-store';
import { isSame, width, type Band } from './day-map.js';
import type { Label } from './labels.js';
import type { Finding, NullRule, Probe } from './probes.js';
import {
  factOf,
  isBand,
  type Axis,
  type Cause,
  type Relation,
  type Scan,
  type Term,
} from './relation.js';
import { domainOf, type Domain } from './scans.js';

/** The rows of a scan that the output rows with a value `p` depend on. */
export type Route =
  /** Those whose `column`, or its day, is in `band(p)`. */
  | { readonly kind: 'direct'; readonly column: Column; readonly band: Band }
  /** Those whose `column` has a value that the rows on other scans' routes have. */
  | {
      readonly kind: 'probe';
      readonly column: Column;
      readonly nulls: NullRule;
      readonly from: readonly { readonly column: Column; readonly scan: RoutedScan }[];
    };

export interface RoutedScan {
  readonly table: string;
  readonly route: Route;
  /** Other rows make no difference. Each column is not NULL, and one of `values` if those are given. */
  readonly only: readonly { readonly column: Column; readonly values?: readonly string[] }[];
}

/** A scan of which any row may matter. */
interface WholeScan {
  readonly table: string;
  readonly route?: undefined;
  readonly cause: Cause;
}

/** The output rows with one value of `column` can be computed apart from the others. */
export interface Way {
  readonly column: Column;
  readonly domain: Domain;
  /** Set if the column's values name periods. Its domain is then `days`. */
  readonly label?: Label;
  readonly scans: readonly (RoutedScan | WholeScan)[];
  /** The days that the clock has changed, and how each output day reaches them. Absent if not proved. */
  readonly clock?: readonly {
    readonly first: number;
    readonly last: number;
    readonly band: Band;
  }[];
}

/** @param term The value of `column` in each row of `relation`. */
export function wayOf(
  relation: Relation,
  findings: readonly Finding[],
  column: Column,
  term: Term,
): Way | undefined {
  const domain = term.label ? 'days' : domainOf(column);
  if (!domain) return undefined;
  const scans = [...new Set(relation.axes.map(({ scan }) => scan))].filter(({ clock }) => !clock);
  const routed = new Map<Scan, RoutedScan>();
  const add = (scan: Scan, route: Route) =>
    routed.set(scan, { table: scan.table, route, only: restrictionsOn(scan, findings) });

  for (const scan of scans) {
    const direct = relation.axes.flatMap((axis) => {
      const band = axis.scan === scan ? factOf(relation, term, axis) : undefined;
      const fits = axis.column && domainOf(axis.column) === domain;
      return fits && isBand(band) && (domain === 'days' || isSame(band))
        ? { kind: 'direct' as const, column: axis.column, band }
        : [];
    });
    // The sort is stable, and a scan's first axis is its partition column.
    const [narrowest] = direct.sort((a, b) => width(a.band) - width(b.band));
    if (narrowest) add(scan, narrowest);
  }
  // Each round adds the scans that are one join further away, so no route goes in a circle.
  for (let known = 0; known < routed.size;) {
    const reached = new Map(routed);
    known = routed.size;
    for (const { axis, sources, nulls } of probesIn(findings)) {
      const from = sources.flatMap(({ scan, column: own }) => {
        const source = reached.get(scan);
        return source && own ? { column: own, scan: source } : [];
      });
      if (axis.column && !routed.has(axis.scan) && from.length === sources.length)
        add(axis.scan, { kind: 'probe', column: axis.column, nulls, from });
    }
  }

  const clock = relation.axes.flatMap((axis) =>
    axis.scan.clock ? { ...axis.scan.clock, band: factOf(relation, term, axis) } : [],
  );
  const bands = clock.flatMap(({ first, last, band }) =>
    isBand(band) ? { first, last, band } : [],
  );
  return {
    column,
    domain,
    label: term.label,
    scans: scans.map(
      (scan) => routed.get(scan) ?? { table: scan.table, cause: causeOf(relation, term, scan) },
    ),
    clock:
      bands.length === clock.length && (domain === 'days' || clock.length === 0)
        ? bands
        : undefined,
  };
}

/** Of two probes of a scan, one that ignores NULLs finds fewer rows. */
function probesIn(findings: readonly Finding[]): Probe[] {
  const probes = findings.filter((each) => 'sources' in each);
  return probes.sort((a, b) => Number(a.nulls !== 'ignored') - Number(b.nulls !== 'ignored'));
}

function restrictionsOn(scan: Scan, findings: readonly Finding[]): RoutedScan['only'] {
  const only = findings.flatMap((each) =>
    each.axis.scan === scan && each.axis.column && !('sources' in each)
      ? { column: each.axis.column, values: each.values }
      : [],
  );
  return [...new Map(only.map((each) => [JSON.stringify(each), each])).values()];
}

/** Why a scan has no route: what stands in the way of its first axis. */
function causeOf(relation: Relation, term: Term, scan: Scan): Cause {
  const fact = factOf(relation, term, relation.axes.find((axis) => axis.scan === scan) as Axis);
  return isBand(fact) ? term.variable.cause : fact;
}

/** Whether no scan of `table` is read whole. */
export function covers({ scans }: Way, table: string): boolean {
  const own = scans.filter((scan) => scan.table === table);
  return own.length > 0 && own.every(({ route }) => route);
}

/** Whether the rows of `table` that matter can be found without reading any other rows. */
export function isDirect(way: Way, table: string): boolean {
  const probed = way.scans.some((scan) => scan.table === table && scan.route?.kind === 'probe');
  return covers(way, table) && !probed;
}
