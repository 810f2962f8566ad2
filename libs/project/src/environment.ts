/** Expands `${NAME}` and `${NAME:-default}` in the values of mw.yaml. */
import { MwError, type Place } from '@mw/partitioned-store';
import { exactNumber } from '@mw/sql-warehouse/internal';
import { isMap, isScalar, isSeq, type Scalar } from 'yaml';

/** A value of mw.yaml that names the environment. */
export interface Expanded {
  readonly path: readonly (string | number)[];
  readonly node: Scalar;
  /** The value before it was expanded. */
  readonly written: string;
  /** The value with its defaults filled in, and `${NAME}` for all that came from the environment. */
  readonly shown: string;
  /** What came from the environment, by `${NAME}`. */
  readonly secrets: Readonly<Record<string, string>>;
}

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-([^}]*))?\})?/g;

/** Makes text safe to write into mw.yaml as it is. */
export const escapeReferences = (text: string): string => text.replaceAll('${', () => '$${');

/** Each scalar value of a YAML tree, with its path. */
export function scalarsOf(
  node: unknown,
  path: Expanded['path'] = [],
): Pick<Expanded, 'node' | 'path'>[] {
  if (isScalar(node)) return [{ node, path }];
  if (isSeq(node)) return node.items.flatMap((item, n) => scalarsOf(item, [...path, n]));
  if (!isMap(node)) return [];
  return node.items.flatMap(({ key, value }) =>
    scalarsOf(value, [...path, String(isScalar(key) ? key.value : key)]),
  );
}

/** Expands one value. An error is given `place`. */
export function expandText(
  written: string,
  place: Place = {},
): Pick<Expanded, 'shown' | 'secrets'> & { readonly value: string } {
  const secrets: Record<string, string> = {};
  const expand = (hide: boolean) =>
    written.replace(REFERENCE, (found, name?: string, fallback?: string) => {
      if (found === '$${') return '${';
      if (name === undefined) {
        const hint = 'Write ${NAME} or ${NAME:-default}, or $${ for a plain ${.';
        throw new MwError('BAD_YAML', 'this ${ names nothing', { ...place, hint });
      }
      const value = process.env[name];
      if (!value && fallback !== undefined) return fallback;
      if (value === undefined) {
        const hint = `Set it, or give a default: \${${name}:-value}.`;
        const problem = `the environment variable ${name} is not set`;
        throw new MwError('UNSET_ENVIRONMENT', problem, { ...place, hint });
      }
      secrets[`\${${name}}`] = value;
      return hide ? `\${${name}}` : value;
    });
  return { value: expand(false), shown: expand(true), secrets };
}

/**
 * Changes the values of a parsed document, so that nothing from the environment is read as YAML.
 * @param placeOf The file and line of a value.
 */
export function expandEnvironment(contents: unknown, placeOf: (node: Scalar) => Place): Expanded[] {
  return scalarsOf(contents).flatMap(({ node, path }) => {
    const written = node.value;
    if (typeof written !== 'string' || !written.includes('${')) return [];
    // A database's address is expanded when mw connects, so other commands work without it.
    if (path[0] === 'sources' && path[2] === 'database') return [];
    const { value, shown, secrets } = expandText(written, placeOf(node));
    node.value = value;
    return { path, node, written, shown, secrets };
  });
}

/** Turns expanded text into the number or boolean that it spells. `007` and `1e5` stay text. */
export function retype(node: Scalar): void {
  const text = String(node.value);
  if (text === 'true' || text === 'false') node.value = text === 'true';
  else if (/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) node.value = exactNumber(text) ?? text;
}
