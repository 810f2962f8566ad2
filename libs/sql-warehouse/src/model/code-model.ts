/**
 * Code models, such as MapReduce jobs. A build knows only their inputs, columns and fingerprint.
 */
import { type Column, type FileSet } from '@mw/partitioned-store';

/** A model that another engine computes. It is loaded only when the graph is needed. */
export interface CodeModelFile {
  /** `layer.name`. */
  readonly name: string;
  readonly file: string;
  /** Its source, for the lines in messages. */
  readonly text: string;
  readonly load: () => Promise<CodeModel>;
}

/** What the build needs to know of such a model. Its reach on every input is `all`. */
export interface CodeModel {
  readonly inputs: readonly string[];
  readonly columns: readonly Column[];
  /** Changes when the same inputs could give other rows. */
  readonly fingerprint: string;
  /**
   * A function that it calls which can give another result each time, if that is known before it
   * runs.
   */
  readonly volatile?: string;
  /** Says which file or setting has changed since its last run read it, if any has. */
  readonly whyStale?: (used: CodeModelUse) => string | undefined;
  /** The keys of a SQL model's header. */
  readonly header?: object;
  /** SQL that must give the same rows. */
  readonly twin?: string;
  /** Computes its rows into files under `scratch`, and returns a `SELECT` of them. */
  readonly run: (inputs: ReadonlyMap<string, FileSet>, how: CodeModelRun) => Promise<string>;
}

/** What the build gives to one run of a code model. */
interface CodeModelRun {
  readonly scratch: string;
  readonly signal?: AbortSignal;
  /** The build's clock, in milliseconds since 1970. */
  readonly clock?: number;
  readonly timezone?: string;
  /** Called once, before `run` returns. */
  readonly onUse?: (used: CodeModelUse) => void;
}

/** What a run used apart from its inputs. It is plain JSON, and is stored with the model's table. */
export interface CodeModelUse {
  /** A call that can give another result each time, even at the same clock. */
  readonly volatile?: string;
  /** A call that read the build's clock. */
  readonly clock?: string;
  /** A digest of each file or setting that was read. */
  readonly reads?: Readonly<Record<string, string>>;
}
