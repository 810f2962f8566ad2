/** Models that are made by code. The build sees their inputs, columns and fingerprint, and no more. */
import { MwError, type Column, type FileSet } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import { checksOf } from '../check/check.js';
import { headerSchema } from './header.js';
import type { Model } from './model.js';
import { fingerprintOf } from './statement.js';
import { readYaml } from './yaml.js';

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
  /** What it calls that can give another result each time, if that is known before it runs. */
  readonly volatile?: string;
  /** Given what its last run used, says which of its `reads` has changed, if any has. */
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

export async function loadCodeModel(
  source: CodeModelFile,
  known: ReadonlySet<string>,
  timezone: string,
): Promise<Model> {
  const { name, file, text } = source;
  const code = await source.load();
  const lines = text.split('\n');
  const lineOf = ([key]: readonly PropertyKey[]) =>
    Math.max(1, lines.findIndex((line) => line.includes(`${String(key)}:`)) + 1);

  const unknown = code.inputs.find((input) => !known.has(input));
  if (unknown !== undefined) {
    throw new MwError('UNKNOWN_TABLE', `no table named ${unknown}`, {
      file,
      line: lineOf(['input']),
      hint: didYouMean(unknown, known),
    });
  }
  let header;
  try {
    header = readYaml(JSON.stringify(code.header ?? {}), headerSchema, { file }).value;
  } catch (cause) {
    const { problem } = cause as MwError;
    throw new MwError('BAD_HEADER', problem, { file, line: lineOf(problem.split(/[.:]/)), cause });
  }
  const tables = new Map(code.inputs.map((input) => [input, lineOf(['input'])]));
  return {
    ...{ name, file, header, lineOf, code, sql: '' },
    statement: { tables, fingerprint: code.fingerprint, nodes: [] },
    definition: fingerprintOf(code.fingerprint, timezone),
    checks: checksOf({ value: header, lineOf }),
  };
}
