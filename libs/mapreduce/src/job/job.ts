/** The types of a job. `defineJob` and `chain` run nothing, and exist to infer those types. */
import type { Aggregation, Open, ResultOf } from '../aggregate/aggregator.js';
import type { Key } from '../codec/key.js';

/** Outputs one key and value. */
export type Emit<K extends Key = Key, V = Open> = (key: K, value: V) => void;

/** A key and its value. */
export type Pair<K extends Key = Key, V = unknown> = readonly [key: K, value: V];

/** What a function may return instead of calling `emit`: a pair, or any iterable of pairs. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- most functions only emit
export type Pairs<K extends Key, V> = void | undefined | Pair<K, V> | Iterable<Pair<K, V>>;

/** The last argument of `map` and `reduce`. */
export interface Context {
  /** The run's parameters. */
  readonly params: Readonly<Record<string, Open>>;
  /** Adds to a named counter. An attempt that fails counts nothing. */
  readonly count: (name: string, by?: number) => void;
}

/** A row of a text file. */
export interface TextRow {
  readonly file: string;
  /** Its text, without the line break. */
  readonly line: string;
}

/** `values` can be read once, and need not fit in memory. */
export type Reducer<K extends Key, V, OutKey extends Key, OutValue> = (
  key: K,
  values: Iterable<V>,
  emit: Emit<OutKey, OutValue>,
  context: Context,
) => Pairs<OutKey, OutValue>;

interface Mapping<Row, K extends Key, V> {
  readonly map: (row: Row, emit: Emit<K, V>, context: Context) => Pairs<K, V>;
  /** How many reduce tasks there are. The default is 16, whatever the number of workers. */
  readonly partitions?: number;
  /** A key's partition, from 0. The default hashes the key, and may move it to even out the tasks. */
  readonly partitioner?: (key: K, partitions: number) => number;
}

/** Allows a heavy key's values to be split into consecutive parts, each reduced in its own task. */
export interface SplitRule<V, OutValue> {
  /**
   * Joins the values that two parts emitted under one key. It must be associative. Without it, the
   * parts' pairs just follow one another.
   */
  readonly merge?: (earlier: OutValue, later: OutValue) => OutValue;
  /**
   * A key's first values that pass this test are copied to the start of every part. A join needs
   * this for its lookup rows.
   */
  readonly shared?: (value: V) => boolean;
}

/** A stage that reduces its values as they are, or after `combine`. */
export interface PlainStage<Row, K extends Key, V, OutKey extends Key, OutValue> extends Mapping<
  Row,
  K,
  V
> {
  /** Must be associative and commutative. `reduce` then gets the one combined value. */
  readonly combine?: (a: V, b: V) => V;
  /** Secondary sort: `reduce` gets each key's values in the order of this, not of the input. */
  readonly sortBy?: (value: V, key: K) => Key;
  /** Without it, each value is passed on under its key. */
  readonly reduce?: Reducer<K, V, OutKey, OutValue>;
  readonly split?: SplitRule<V, OutValue>;
  readonly aggregate?: undefined;
}

/** A stage that folds each key's values with aggregators. `reduce` then gets the one result. */
export interface AggregateStage<
  Row,
  K extends Key,
  V,
  A,
  OutKey extends Key,
  OutValue,
> extends Mapping<Row, K, V> {
  readonly aggregate: A;
  /**
   * Adds each key's values in this order. Nothing is combined before the shuffle, and `merge` need
   * not be commutative.
   */
  readonly sortBy?: (value: V, key: K) => Key;
  readonly reduce?: Reducer<K, ResultOf<A>, OutKey, OutValue>;
}

/** A job's input and, if the job is a model, the table that it makes. */
export interface JobSettings {
  /** For a model: the table that it reads. */
  readonly input?: string;
  /** Read just these columns. */
  readonly columns?: readonly string[];
  /** Read just these partitions of a table: for each partition column, a value, a list or a test. */
  readonly where?: Readonly<
    Record<string, string | null | readonly (string | null)[] | ((value: string | null) => boolean)>
  >;
  /** How files are read. The default goes by each file's name. */
  readonly format?: 'text' | 'csv' | 'jsonl' | 'parquet';
  /** Defaults for the run's parameters. */
  readonly params?: Readonly<Record<string, unknown>>;
  /** For a model: its columns and their types. The key fills the first, and the value the rest. */
  readonly output?: Readonly<Record<string, string>>;
  /** For a model: SQL that must give the same rows. */
  readonly twin?: string;
  /** For a model, these four are as in the header of a SQL one. */
  readonly description?: string;
  readonly partition?: string;
  readonly grain?: readonly string[];
  readonly checks?: readonly object[];
}

declare const types: unique symbol;

/** A job that reads `Row`s and ends in pairs of `K` and `V`. */
export interface Job<Row = Open, K extends Key = Key, V = unknown> extends JobSettings {
  /** A stage that reads this one's pairs, as rows of `{ key, value }`. */
  readonly next?: object;
  readonly [types]?: (row: Row) => Pair<K, V>;
}

/**
 * Infers a job's types. Declare them on `map`: `(row: Event, emit: Emit<string, number>) => ...`.
 */
export function defineJob<
  Row = Open,
  K extends Key = Key,
  V = Open,
  A extends Aggregation<NoInfer<V>> = Aggregation<V>,
  OutKey extends Key = K,
  OutValue = ResultOf<A>,
>(
  job: JobSettings & AggregateStage<Row, K, V, A, OutKey, OutValue> & Pick<Job, 'next'>,
): Job<Row, OutKey, OutValue>;
export function defineJob<
  Row = Open,
  K extends Key = Key,
  V = Open,
  OutKey extends Key = K,
  OutValue = V,
>(
  job: JobSettings & PlainStage<Row, K, V, OutKey, OutValue> & Pick<Job, 'next'>,
): Job<Row, OutKey, OutValue>;
export function defineJob(job: JobSettings): JobSettings {
  return job;
}

/** One job after another. The second reads the first's pairs; the settings are those of both. */
export function chain<Row, MiddleKey extends Key, MiddleValue, K extends Key, V>(
  first: Job<Row, MiddleKey, MiddleValue>,
  second: Job<{ readonly key: MiddleKey; readonly value: MiddleValue }, K, V>,
): Job<Row, K, V> {
  const append = (job: Pick<Job, 'next'>): object => ({
    ...job,
    next: job.next ? append(job.next) : second,
  });
  const { output, twin, description, partition, grain, checks } = { ...first, ...second };
  const settings: JobSettings = { output, twin, description, partition, grain, checks };
  return { ...append(first), ...settings };
}
