/** A column of every Delta type, and rows of their extremes, in the form that a scan gives. */
const list = <T>(elementType: T) => ({ type: 'array', elementType }) as const;

const TYPES = {
  id: 'integer',
  text: 'string',
  long: 'long',
  short: 'short',
  byte: 'byte',
  float: 'float',
  double: 'double',
  flag: 'boolean',
  bytes: 'binary',
  day: 'date',
  at: 'timestamp',
  price: 'decimal(5,2)',
  amount: 'decimal(18,2)',
  wide: 'decimal(38,10)',
  grid: list(list('long')),
  scores: { type: 'map', keyType: 'long', valueType: list('decimal(5,2)') },
  people: list({
    type: 'struct',
    fields: [
      { name: 'first name', type: 'string' },
      { name: 'born', type: 'timestamp' },
    ],
  }),
  single: { type: 'struct', fields: [{ name: 'only', type: 'date' }] },
} as const;

export const everyType = Object.entries(TYPES).map(([name, type]) => ({ name, type }));

const nulls = Object.fromEntries(everyType.map(({ name }) => [name, null]));

export const everyValue = [
  {
    ...{
      id: 1,
      text: '\uFEFFé 😀\t"\n',
      long: 2n ** 63n - 1n,
      short: 32767,
      byte: 127,
      float: 1.5,
    },
    ...{ double: 0.1 + 0.2, flag: true, bytes: new Uint8Array([0, 255]), day: '9999-12-31' },
    ...{ at: '2026-03-01T12:00:00.123456Z', price: '123.45', amount: '1234567890123456.89' },
    wide: '1234567890123456789012345678.9012345678',
    grid: [[9007199254740993n, null], [], null],
    scores: [
      { key: 9007199254740993n, value: ['-0.01'] },
      { key: 2n, value: null },
    ],
    people: [{ 'first name': 'Ada', born: '1815-12-10T00:00:00.000001Z' }, null],
    single: { only: '1969-12-31' },
  },
  {
    ...{ id: 2, text: '', long: -(2n ** 63n), short: -32768, byte: -128, float: -Infinity },
    ...{ double: -0, flag: false, bytes: new Uint8Array(), day: '0001-01-01' },
    ...{ at: '1969-12-31T23:59:59.999999Z', price: '-999.99', amount: '0.00' },
    ...{ wide: '-0.0000000001', grid: [], scores: [], single: { only: null } },
    people: [{ 'first name': null, born: null }],
  },
  { ...nulls, id: 3 },
  { ...nulls, id: 4, double: NaN, float: NaN },
];

export const oddTexts = [
  ...[null, 'NULL', '__HIVE_DEFAULT_PARTITION__', 'a/b', 'a%2Fb', '50%', 'é x=y', '..', 'A', 'a'],
];
