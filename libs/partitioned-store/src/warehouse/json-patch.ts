/** The difference between two JSON values, in about as many bytes as have changed. */

/** A new value, the changed and the removed keys of an object, or the pieces of an array. */
export type Patch =
  | { readonly value: unknown }
  | { readonly keys: readonly (readonly [string, Patch])[]; readonly remove?: readonly string[] }
  | { readonly pieces: readonly Piece[] };

/** A run of the old array's items, as its start and length, or one new item. */
type Piece = [start: number, length: number] | { readonly value: unknown };

type JsonObject = Readonly<Record<string, unknown>>;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const own = (object: JsonObject, key: string) =>
  Object.hasOwn(object, key) ? object[key] : undefined;

/** Undefined if the two are equal. A key whose value is undefined counts as absent. */
export function diff(before: unknown, after: unknown): Patch | undefined {
  if (before === after) return undefined;
  if (Array.isArray(before) && Array.isArray(after)) return diffArrays(before, after);
  if (!isObject(before) || !isObject(after)) return { value: after };

  const keys: [string, Patch][] = [];
  for (const [key, value] of Object.entries(after)) {
    const patch = value === undefined ? undefined : diff(own(before, key), value);
    if (patch) keys.push([key, patch]);
  }
  const remove = Object.keys(before).filter(
    (key) => before[key] !== undefined && own(after, key) === undefined,
  );
  if (remove.length > 0) return { keys, remove };
  return keys.length > 0 ? { keys } : undefined;
}

function diffArrays(before: readonly unknown[], after: readonly unknown[]): Patch | undefined {
  let indexByText: Map<string, number> | undefined;
  const pieces: Piece[] = [];
  let next = 0;
  for (const item of after) {
    // Most items are the very objects that were read, in the same order, and need no comparing.
    let index: number | undefined = next;
    if (next >= before.length || diff(before[next], item)) {
      indexByText ??= new Map(before.map((each, at) => [JSON.stringify(each), at]));
      index = indexByText.get(JSON.stringify(item));
    }
    const last = pieces.at(-1);
    if (index === undefined) pieces.push({ value: item });
    else if (Array.isArray(last) && last[0] + last[1] === index) last[1]++;
    else pieces.push([index, 1]);
    if (index !== undefined) next = index + 1;
  }
  const [first = [0, 0]] = pieces;
  const same =
    pieces.length <= 1 && Array.isArray(first) && first[0] === 0 && first[1] === before.length;
  return same ? undefined : { pieces };
}

/** The value that `patch` makes of `before`, which is left as it is. */
export function applyPatch(before: unknown, patch: Patch): unknown {
  if ('value' in patch) return patch.value;
  if ('pieces' in patch) {
    return patch.pieces.flatMap((piece) =>
      Array.isArray(piece)
        ? (before as unknown[]).slice(piece[0], piece[0] + piece[1])
        : [piece.value],
    );
  }
  const entries = new Map(Object.entries(before as JsonObject));
  for (const key of patch.remove ?? []) entries.delete(key);
  for (const [key, inner] of patch.keys) entries.set(key, applyPatch(entries.get(key), inner));
  return Object.fromEntries(entries);
}
