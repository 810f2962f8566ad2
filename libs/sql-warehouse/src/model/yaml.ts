/** YAML that people write by hand, read with errors that give the line. */
import { MwError } from '@mw/partitioned-store';
import { didYouMean } from '@mw/partitioned-store/internal';
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type Document } from 'yaml';
import type * as z from 'zod/mini';

/** A checked YAML document. */
export interface Yaml<T> {
  readonly value: T;
  /** The line of the key at `path`, or of the nearest key above it that exists. */
  readonly lineOf: (path: readonly PropertyKey[]) => number;
}

/**
 * Parses and checks `text`, which starts at `firstLine` of `file`. With `verbatim`, every value but
 * null is the text that was written, so that no digit or leading zero is lost.
 */
export function readYaml<T>(
  text: string,
  schema: z.ZodMiniType<T>,
  {
    file,
    firstLine = 1,
    verbatim = false,
    prepare,
  }: {
    readonly file: string;
    readonly firstLine?: number;
    readonly verbatim?: boolean;
    /** May change the document's values before they are checked. */
    readonly prepare?: (document: Document, lineAt: (offset: number) => number) => void;
  },
): Yaml<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    ...(verbatim && { schema: 'failsafe', customTags: ['null'] }),
  });
  const lineAt = (offset: number) => lineCounter.linePos(offset).line + firstLine - 1;
  const [syntax] = document.errors;
  if (syntax) throw new MwError('BAD_YAML', syntax.message, { file, line: lineAt(syntax.pos[0]) });

  prepare?.(document, lineAt);

  const lineOf = (path: readonly PropertyKey[]) => {
    let node: unknown = document.contents;
    let offset = document.contents?.range[0] ?? 0;
    for (const step of path) {
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
        : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      const marker = pair?.key ?? node;
      if (isNode(marker) && marker.range) offset = marker.range[0];
    }
    return lineAt(offset);
  };

  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (cause) {
    const hint = 'Put quotes around a value that starts with *.';
    const line = lineAt(Math.max(0, text.search(/[\s[,]\*/) + 1));
    throw new MwError('BAD_YAML', (cause as Error).message, { file, line, hint, cause });
  }
  const result = schema.safeParse(data, { error: explain });
  if (result.success) return { value: result.data, lineOf };

  // A misspelt key is reported as both unknown and missing. The first is more helpful.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  const path = issue?.path ?? [];
  const unknown = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const subject = path.filter((step) => typeof step === 'string').join('.');
  const problem = `${subject}${subject && ': '}${issue?.message.trim() ?? ''}`;
  throw new MwError('BAD_YAML', problem, { file, line: lineOf([...path, ...unknown]) });
}

const KINDS: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a set of keys and values',
  record: 'a set of keys and values',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

function explain(issue: z.core.$ZodRawIssue): string {
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = Object.keys((issue.inst as z.ZodMiniObject).shape);
    return `unknown key "${key}". ${didYouMean(key, known) ?? `The keys are ${known.join(', ')}.`}`;
  }
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') {
    return `must be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`;
  }
  return 'is not valid here';
}
