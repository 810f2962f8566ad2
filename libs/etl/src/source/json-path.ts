/** A column's `path`: where its value is in a JSON record. */

/** `$.user.tags[0]` or `user.tags.0`, as its steps. A name with dots goes in double quotes. */
export function parsePath(path: string): string[] | undefined {
  const text = path.replace(/^\$(?=[.[])/, '').replace(/^(?![.[])/, '.');
  const steps = [...text.matchAll(/\.(?:"([^"]+)"|([^.["*]+))|\[(\d+)\]/gy)];
  if (steps.map(([whole]) => whole).join('') !== text) return undefined;
  return steps.map(([, quoted, plain, index]) => quoted ?? plain ?? index ?? '');
}
