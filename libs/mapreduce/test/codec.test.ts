import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Reader, Writer } from '../src/codec/bytes.js';
import { compareKeys, keyFromId, keyId } from '../src/codec/key.js';
import { readValue, writeValue } from '../src/codec/value.js';
import { Decimal } from '../src/index.js';

const SEEDED = { seed: 1, numRuns: 2000 };
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom('\0', 'a', '\ud800', '\udc00', 'é') }),
);
const decimal = fc
  .tuple(fc.oneof(fc.bigInt(), fc.bigInt(-200n, 200n)), fc.nat(40))
  .map(([units, scale]) => new Decimal(units, scale));
const number = fc.double().map((value) => value + 0);
const { key } = fc.letrec((tie) => ({
  key: fc.oneof(
    { maxDepth: 3 },
    text,
    number,
    fc.bigInt(),
    fc.boolean(),
    fc.constant(null),
    fc.date({ noInvalidDate: true }),
    fc.array(tie('key'), { maxLength: 3 }),
  ),
}));

test('a key comes back as it was, and starts no other key', () =>
  fc.assert(
    fc.property(key, key, (a, b) => {
      expect(keyFromId(keyId(a))).toEqual(a);
      expect(keyId(a).startsWith(keyId(b))).toBe(keyId(a) === keyId(b));
    }),
    SEEDED,
  ));

test.each([
  ['numbers', fc.double({ noNaN: true }), (a, b) => (a < b ? -1 : a > b ? 1 : 0)],
  ['bigints', fc.oneof(fc.bigInt(), fc.bigInt(-120n, 120n)), (a, b) => Number(a - b)],
  ['decimals', decimal, (a, b) => Number(a.unitsAt(40) - b.unitsAt(40))],
  [
    'texts, by code point',
    fc.string({ unit: 'binary', maxLength: 3 }),
    (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)),
  ],
])('%s sort in their own order', (_, values, compare) =>
  fc.assert(
    fc.property(
      values,
      values,
      (a, b) => Math.sign(compareKeys(a, b)) === Math.sign(compare(a, b)),
    ),
    SEEDED,
  ),
);

test('a value comes back as it was', () => {
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    stringUnit: 'binary',
  });
  const values = fc.oneof(
    anything,
    text,
    decimal,
    fc.uint8Array(),
    fc.constant(JSON.parse('{"__proto__": {"a": 1}}')),
  );
  fc.assert(
    fc.property(values, (value) => {
      const out = new Writer(1);
      writeValue(out, value);
      expect(readValue(new Reader(out.bytes))).toEqual(value);
    }),
    SEEDED,
  );
});

test('what would not come back is refused', () => {
  const loop = [];
  loop.push(loop);
  expect(() => writeValue(new Writer(), loop)).toThrow('contains itself');
  expect(() => writeValue(new Writer(), new URL('a:b'))).toThrow('plain data');
  expect(() => keyId({ a: 1 })).toThrow('a key must be');
});
