import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as dremel from '../src/index.js';
import { cases, entriesOf, runs } from './support.js';

const { assemble, inferSchema, parseSchema, schemaPaths, shred } = dremel;

/** Key order aside, and with `__proto__` as a key like any other. */
const canonical = (value) =>
  Array.isArray(value)
    ? value.map(canonical)
    : typeof value === 'object'
      ? new Map(Object.entries(value).map(([key, each]) => [key, canonical(each)]))
      : value;
const expectSame = (found, expected) => expect(canonical(found)).toEqual(canonical(expected));

test('assembly returns what was shredded, by the given schema or the inferred one', () =>
  fc.assert(
    fc.property(cases(), ({ paths, records }) => {
      const given = parseSchema(paths);
      for (const schema of [
        given,
        parseSchema(schemaPaths(given).join('\n')),
        inferSchema([...records, {}]),
      ])
        expectSame(assemble(schema, shred(schema, records, { strict: true })), records);
    }),
    runs(300),
  ));

test('projection equals pruning the records, and the trace ends in the same ones', () =>
  fc.assert(
    fc.property(
      cases(),
      fc.array(fc.nat(), { minLength: 1, maxLength: 4 }),
      ({ paths, records }, picks) => {
        const schema = parseSchema(paths);
        const all = (field) => field.children.flatMap((child) => [child, ...all(child)]);
        const chosen = picks.map((n) => all(schema.root)[n % all(schema.root).length]);
        const prune = (value, field) => {
          if (chosen.includes(field)) return value;
          if (Array.isArray(value)) return value.map((each) => prune(each, field));
          const kept = field.children.filter(
            (child) =>
              Object.hasOwn(value, child.name) &&
              [child, ...all(child)].some((f) => chosen.includes(f)),
          );
          return Object.fromEntries(
            kept.map((child) => [child.name, prune(value[child.name], child)]),
          );
        };
        const columns = shred(schema, records);
        const selection = { select: chosen.map(({ path }) => path) };
        const expected = records.map((record) => prune(record, schema.root));
        expectSame(assemble(schema, columns, selection), expected);
        const last = [...dremel.trace(schema, columns, selection)].filter(
          (step) => step.nextColumn === null,
        );
        expectSame(
          last.map((step) => step.soFar),
          expected,
        );
      },
    ),
    runs(300),
  ));

/** Puts a symbol, which fits nothing, in place of the `n`th value. */
function spoil(record, n: number) {
  let count = 0;
  const copy = (value) => {
    if (count++ === n) return Symbol('bad');
    if (Array.isArray(value)) return value.map(copy);
    return typeof value === 'object'
      ? Object.fromEntries(Object.entries(value).map(([k, v]) => [k, copy(v)]))
      : value;
  };
  const spoilt = copy(record);
  return count > n ? spoilt : spoil(record, n % count);
}

test('lazy equals eager, across batches, and a failed record leaves nothing in either', () =>
  fc.assert(
    fc.property(cases(undefined, 60), fc.nat(40), ({ paths, records }, salt) => {
      const schema = parseSchema(paths);
      const half = records.length >> 1;
      const expected = [records.slice(0, half), records.slice(half)].map((part) =>
        entriesOf(shred(schema, part, { eager: true })),
      );
      for (const eager of [false, true]) {
        const { add, flush } = dremel.createShredder(schema, { eager });
        const batches = [records.slice(0, half), records.slice(half)].map((part) => {
          for (const [n, record] of part.entries()) {
            if ((n + salt) % 19 === 0)
              expect(() => add(spoil(record, salt))).toThrow('found a symbol');
            add(record);
          }
          return entriesOf(flush());
        });
        expect(batches).toEqual(expected);
      }
    }),
    runs(150),
  ));

test('columns with a changed level are refused, or else are the columns of other records', () =>
  fc.assert(
    fc.property(
      cases(),
      fc.nat(),
      fc.nat(),
      fc.constantFrom('r', 'd'),
      fc.nat(4),
      ({ paths, records }, c, n, level, to) => {
        const schema = parseSchema(paths);
        const columns = shred(schema, records);
        const levels = columns.get(schema.columns[c % schema.columns.length].path)[level];
        levels[n % levels.length] = to;
        let assembled;
        try {
          assembled = assemble(schema, columns);
        } catch (error) {
          expect(error.code).toBe('BAD_COLUMN');
          return;
        }
        expect(entriesOf(shred(schema, assembled))).toEqual(entriesOf(columns));
      },
    ),
    runs(600),
  ));

test('lazy shredding visits only the fields that a record has', () => {
  const schema = parseSchema(Array.from({ length: 100 }, (_, n) => `g.c${n}`));
  const records = Array.from({ length: 50 }, (_, n) =>
    n % 25 === 24 ? { g: { c7: n } } : { g: {} },
  );
  const lazy = shred(schema, records);
  const eager = shred(schema, records, { eager: true });
  expect([lazy.visits, eager.visits]).toEqual([102, 5100]);
  expect(entriesOf(lazy)).toEqual(entriesOf(eager));
});

test('a stream is shredded as it comes', async () => {
  let made = 0;
  async function* endless() {
    for (;;) yield { n: made++ };
  }
  const batches = dremel.shredBatches(parseSchema('n'), endless(), { batchSize: 3 });
  await batches.next();
  expect([(await batches.next()).value.get('n').values, made]).toEqual([[3, 4, 5], 6]);
});
