/** What a report is drawn from. `overview()` in `@mw/project` gives it, and so can any program. */

/** A query's result, with each value as exact text. Types are SQL's, such as `DATE` or `BIGINT`. */
export interface Cells {
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly rows: readonly (readonly (string | null)[])[];
}

/** How to show a result. */
export interface Chart {
  readonly type: 'line' | 'bar' | 'table' | 'headline';
  readonly title?: string;
  /** Replaces the query's description. */
  readonly description?: string;
  /** Lower comes first on the dashboard. */
  readonly order?: number;
  /** The default is the first column. */
  readonly x?: string;
  /** The default is the first other column of numbers. */
  readonly y?: readonly string[];
  /** A line or bar for each value of this column. */
  readonly series?: string;
  /** The columns that a table or headline shows. The default is all of them. */
  readonly columns?: readonly string[];
  readonly labels?: Readonly<Record<string, string>>;
  /** Columns to show as percentages, where 1 is 100%. */
  readonly percent?: readonly string[];
  readonly horizontal?: boolean;
  /** Put the greatest `y` first. */
  readonly sort?: boolean;
  /** Show only the first rows. */
  readonly limit?: number;
  /** Bars whose `x` is above this are added up into one bar. */
  readonly cap?: number;
}

/** A failure, with a message for the user. */
export interface Problem {
  readonly message: string;
}

/** One card of the dashboard. */
export interface Panel {
  readonly name: string;
  readonly file?: string;
  readonly description?: string;
  readonly chart?: Chart;
  readonly result?: Cells;
  readonly error?: Problem;
}

/** A partition's value. `*` stands for a whole table. */
export type Partition = string | null;

/** The result of one check. */
export interface ReportCheck {
  readonly name: string;
  readonly severity: 'error' | 'warn';
  readonly violations: number;
  /** Set for a check of the whole table, which has no rows to show. */
  readonly whole?: boolean;
  /** The first few offending rows. */
  readonly rows: readonly Readonly<Record<string, unknown>>[];
}

/** One table, named `layer.name`. */
export interface ReportTable {
  readonly name: string;
  readonly kind: string;
  readonly description?: string;
  readonly inputs: readonly string[];
  readonly columns: readonly {
    readonly name: string;
    readonly type: string;
    readonly nullable: boolean;
    readonly description?: string;
  }[];
  readonly code?: { readonly file: string; readonly text: string };
  /** Absent until it has been published. */
  readonly stored?: {
    readonly rows: number;
    readonly bytes: number;
    readonly partitionBy?: string;
    readonly partitions: readonly Partition[];
    readonly partitionRows: readonly (number | undefined)[];
  };
  /** Set when a failure keeps readers from seeing this table's changes. It names the failure. */
  readonly held?: string;
  /** What a build would do now. */
  readonly plan?: {
    readonly status: string;
    readonly reason: string;
    readonly computed: readonly Partition[];
    readonly reach?: readonly {
      readonly input: string;
      readonly reach: string;
      readonly because?: string;
    }[];
  };
  readonly checks: readonly ReportCheck[];
  readonly rejects?: Cells & { readonly count: number };
}

/** When a build worked on each table, counted from its start. */
export interface Timeline {
  readonly started: string;
  readonly ms: number;
  readonly steps: readonly {
    readonly table: string;
    readonly status: string;
    readonly startMs: number;
    readonly ms: number;
    readonly reason: string;
  }[];
}

/** A warehouse at one moment. */
export interface ReportData {
  readonly name: string;
  /** That moment, in ISO 8601. */
  readonly time: string;
  readonly timezone: string;
  readonly release?: number;
  /** Set if the tables are a branch's, on top of that release. */
  readonly branch?: string;
  /** In dependency order: each table comes after its inputs. */
  readonly tables: readonly ReportTable[];
  readonly panels: readonly Panel[];
  readonly lastBuild?: Timeline;
  readonly errors?: readonly Problem[];
}
