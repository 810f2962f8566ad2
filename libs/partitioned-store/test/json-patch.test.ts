import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyPatch, diff } from '../src/warehouse/json-patch.js';

const RUNS = { seed: 1, numRuns: 500 * Number(process.env.MW_RUNS ?? 1) };

/** With few keys and leaves, two values have much in common. Some keys are also a patch's own. */
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, '', 'a', false),
    fc.array(tie('json'), { maxLength: 6 }),
    fc
      .array(fc.tuple(fc.constantFrom('a', 'value', 'keys', '__proto__', 'toString'), tie('json')))
      .map(Object.fromEntries),
  ),
}));

const stored = (value: unknown) => JSON.parse(JSON.stringify(value));

/** JSON with sorted keys. */
const textOf = (value: unknown) =>
  JSON.stringify(value, (_, each) =>
    each && typeof each === 'object' && !Array.isArray(each)
      ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1)))
      : each,
  );

function expectRoundTrip(before: unknown, after: unknown) {
  const original = textOf(before);
  const patch = diff(before, after);
  expect(patch === undefined).toBe(original === textOf(after));
  expect(textOf(patch ? applyPatch(before, stored(patch)) : before)).toBe(textOf(after));
  expect(textOf(before)).toBe(original);
}

test('a stored patch turns one value into the other, and equal values have none', () => {
  fc.assert(
    fc.property(json, json, (a, b) => {
      expectRoundTrip(a, b);
      expectRoundTrip(a, stored(a));
    }),
    RUNS,
  );
});

test("that holds when an array's items are moved, repeated, added and removed", () => {
  fc.assert(
    fc.property(fc.array(json), fc.array(fc.nat(12)), json, (items, places, added) =>
      expectRoundTrip({ items }, { items: stored(places.map((at) => items[at] ?? added)) }),
    ),
    RUNS,
  );
});

test('a key whose value is undefined counts as absent', () => {
  expect(diff({ a: undefined }, { b: undefined })).toBeUndefined();
  expect(applyPatch({ a: 1 }, diff({ a: 1 }, { a: undefined }))).toStrictEqual({});
});

test('a patch to 50,000 files is in proportion to the change', () => {
  const files = Array.from({ length: 50_000 }, (_, n) => ({ path: `data/${n}.csv` }));
  const stateOf = (all: typeof files) => ({
    files: all,
    digests: Object.fromEntries(all.map(({ path }) => [path, path.length])),
  });
  const before = stateOf(files);
  const after = stored(stateOf(files.toSpliced(7, 1).toSpliced(30_000, 0, { path: 'new.csv' })));
  const patch = diff(before, after);
  expect(JSON.stringify(patch).length).toBeLessThan(300);
  expect(applyPatch(before, patch)).toEqual(after);
});
