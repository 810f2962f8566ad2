/** Declares a new source in mw.yaml. */
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inferSource, type Inference, type InferOptions, type SourceDeclaration } from '@mw/etl';
import type { DatabaseDeclaration } from '@mw/etl';
import { MwError } from '@mw/partitioned-store';
import { tableNameProblem } from '@mw/partitioned-store/internal';
import { isMap, isSeq, parseDocument } from 'yaml';
import { CONFIG_FILE, parseConfig } from '../config.js';
import { escapeReferences, scalarsOf } from '../environment.js';
import { replaceFile } from '../replace-file.js';
import type { Workspace } from '../workspace.js';

/**
 * The table to add, its files (relative to the project), and any keys of the source that are
 * already known.
 */
export interface AddOptions
  extends SourceDeclaration, Pick<InferOptions, 'formats' | 'truncate' | 'signal'> {
  readonly table: string;
}

export async function addSource(workspace: Workspace, options: AddOptions): Promise<Inference> {
  const { root, engine } = workspace;
  const { table, formats, truncate, signal, key, history, newest, deleted, ...given } = options;
  checkNewSource(workspace, table);
  const inference = await inferSource(given, {
    ...engine,
    scratch: undefined,
    root,
    formats,
    truncate,
    signal,
  });
  // These name columns, which are known only now.
  const ofKey = Object.entries({ key, history, newest, deleted }).filter(([, value]) => value);
  const source = { ...inference.source, ...Object.fromEntries(ofKey) };
  await writeSource(workspace, table, source);
  return { ...inference, source };
}

/** Throws unless a new source may have this name. */
export function checkNewSource({ config, lineOf }: Workspace, table: string): void {
  const problem = tableNameProblem(table);
  if (problem) throw new MwError('BAD_NAME', problem, { hint: 'For example, raw.orders.' });
  if (table in config.sources || table in config.databases) {
    throw new MwError('DUPLICATE_TABLE', `${table} is already a source`, {
      file: CONFIG_FILE,
      line: lineOf(['sources', table]),
      hint:
        table in config.sources
          ? 'Add the files to its `files`, or choose another name.'
          : 'Choose another name.',
    });
  }
}

/** Adds a declaration to mw.yaml. */
export async function writeSource(
  { root }: Workspace,
  table: string,
  source: SourceDeclaration | DatabaseDeclaration,
): Promise<void> {
  // Edit the document in place, so that its comments are kept.
  const path = join(root, CONFIG_FILE);
  const document = parseDocument(await readFile(path, 'utf8'));
  const sources = document.get('sources', true);
  if (isMap(sources)) sources.flow = false;
  else document.set('sources', document.createNode({}));
  const declaration = document.createNode(source);
  for (const {
    node,
    path: [key],
  } of scalarsOf(declaration))
    if (typeof node.value === 'string' && key !== 'database')
      node.value = escapeReferences(node.value);
  const key = declaration.get('key', true);
  if (isSeq(key)) key.flow = true;
  document.setIn(['sources', table], declaration);
  for (const column of Object.keys(source.columns ?? {})) {
    const node = document.getIn(['sources', table, 'columns', column], true);
    if (isMap(node)) node.flow = true;
  }
  const text = document.toString({ lineWidth: 0 });
  parseConfig(text, root);
  await replaceFile(path, (temporary) => writeFile(temporary, text));
}
