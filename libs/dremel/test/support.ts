import fc from 'fast-check';
import { readParquet } from '../src/parquet/index.js';

export const DOCUMENT = `DocId!
Links.Backward[*]
Links.Forward[*]

Name[*].Language[*].Code!
Name[*].Language[*].Country
Name[*].Url`;

export const DOCUMENTS = [
  {
    DocId: 10,
    Links: { Forward: [20, 40, 60] },
    Name: [
      { Language: [{ Code: 'en-us', Country: 'us' }, { Code: 'en' }], Url: 'http://A' },
      { Url: 'http://B' },
      { Language: [{ Code: 'en-gb', Country: 'gb' }] },
    ],
  },
  { DocId: 20, Links: { Backward: [10, 30], Forward: [80] }, Name: [{ Url: 'http://C' }] },
];

export const runs = (count: number) => ({ seed: 7, numRuns: Number(process.env.MW_RUNS ?? count) });

export const entriesOf = (columns) =>
  Object.fromEntries([...columns].map(([path, column]) => [path, [...column.entries()]]));

export async function recordsOf(file, selection?) {
  const records = [];
  for await (const batch of readParquet(file, selection)) records.push(...batch);
  return records;
}

const LEAVES = [
  fc.string({ unit: 'binary', maxLength: 5 }),
  fc.constantFrom('red', 'green'),
  fc.boolean(),
  fc.oneof(fc.integer(), fc.constantFrom(2n ** 53n + 1n, -(2n ** 63n))),
  fc.constantFrom(0.5, -1e300, 0.1),
];

/** A random tree of fields, each with its own generator of values. */
function fieldsOf(names: string[], depth: number) {
  const field = fc.record({
    name: fc.constantFrom(...names),
    mark: fc.constantFrom('', '!', '[*]'),
    leaf: fc.nat(LEAVES.length - 1),
    children: depth > 0 ? fc.option(fieldsOf(names, depth - 1), { freq: 2 }) : fc.constant(null),
  });
  return fc.uniqueArray(field, { minLength: 1, maxLength: 3, selector: ({ name }) => name });
}

function groupOf(fields) {
  const entries = fields.map(({ name, mark, leaf, children }) => {
    const one = children ? groupOf(children) : LEAVES[leaf];
    const value = mark === '[*]' ? fc.array(one, { minLength: 1, maxLength: 3 }) : one;
    const entry = value.map((each) => [[name, each]]);
    return mark === '!' ? entry : fc.oneof(fc.constant([]), entry, entry);
  });
  return fc.tuple(...entries).map((found) => Object.fromEntries(found.flat()));
}

const pathsOf = (fields) =>
  fields.flatMap(({ name, mark, children }) =>
    (children ? pathsOf(children).map((rest) => `.${rest}`) : ['']).map(
      (rest) => JSON.stringify(name) + mark + rest,
    ),
  );

const ODD_NAMES = ['a', 'b', 'a.b', '__proto__', 'constructor', '"', 'x[*]', '!', ' ', ''];

/** A schema's paths, and records that fit it and have no null or empty list. */
export const cases = (names = ODD_NAMES, maxLength = 8) =>
  fieldsOf(names, 3).chain((fields) =>
    fc.record({
      paths: fc.constant(pathsOf(fields)),
      records: fc.array(groupOf(fields), { maxLength, size: 'max' }),
    }),
  );
