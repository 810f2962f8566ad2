import { expect, test } from 'vitest';
import {
  assemble,
  buildFsm,
  fsmMermaid,
  parseSchema,
  shred,
  trace,
  traceLines,
} from '../src/index.js';
import { stateName } from '../src/internal.js';
import { DOCUMENT, DOCUMENTS, entriesOf } from './support.js';

const schema = parseSchema(DOCUMENT);
const FIGURE_5 = { select: ['Name.Language.Country', 'DocId'] };

const table = (fsm) =>
  fsm.map(({ next }, n) =>
    [n, ...next].map((state) => stateName(fsm, state).split('.').pop()).join(' '),
  );
const written = (columns) =>
  Object.entries(entriesOf(columns)).map(
    ([path, entries]) => `${path} ${entries.map((entry) => entry.map(String).join()).join(' ')}`,
  );

test.each([{}, { eager: true }])("the paper's columns, with %j", (options) => {
  expect(schema.columns.map(({ maxR, maxD }) => `${maxR}${maxD}`)).toEqual([
    '00',
    '12',
    '12',
    '22',
    '23',
    '12',
  ]);
  expect(written(shred(schema, DOCUMENTS, options))).toEqual([
    'DocId 10,0,0 20,0,0',
    'Links.Backward null,0,1 10,0,2 30,1,2',
    'Links.Forward 20,0,2 40,1,2 60,1,2 80,0,2',
    'Name.Language.Code en-us,0,2 en,2,2 null,1,1 en-gb,1,2 null,0,1',
    'Name.Language.Country us,0,3 null,2,2 null,1,1 gb,1,3 null,0,1',
    'Name.Url http://A,0,2 http://B,1,2 null,1,1 http://C,0,2',
  ]);
});

test('without the required marks, only those two columns have a greater d', () => {
  const [docId, , , code] = written(shred(parseSchema(DOCUMENT.replaceAll('!', '')), DOCUMENTS));
  expect([docId, code]).toEqual([
    'DocId 10,0,1 20,0,1',
    'Name.Language.Code en-us,0,3 en,2,3 null,1,1 en-gb,1,3 null,0,1',
  ]);
});

test('both automata, and a deeper one', () => {
  expect(table(buildFsm(schema))).toEqual([
    'DocId Backward',
    'Backward Forward Backward',
    'Forward Code Forward',
    'Code Country Country Country',
    'Country Url Url Code',
    'Url END Code',
  ]);
  expect(table(buildFsm(schema, FIGURE_5))).toEqual([
    'DocId Country',
    'Country END Country Country',
  ]);
  const deeper = parseSchema(['a', 'b[*].c', 'b[*].d[*].e[*]', 'b[*].f']);
  expect(table(buildFsm(deeper))).toEqual(['a c', 'c e e', 'e f f e e', 'f END c']);
});

test('the records, whole and projected from the selected columns alone', () => {
  const columns = shred(schema, DOCUMENTS);
  expect(assemble(schema, columns)).toStrictEqual(DOCUMENTS);
  const two = new Map([...columns].filter(([path]) => FIGURE_5.select.includes(path)));
  expect(assemble(schema, two, FIGURE_5)).toStrictEqual([
    {
      DocId: 10,
      Name: [{ Language: [{ Country: 'us' }, {}] }, {}, { Language: [{ Country: 'gb' }] }],
    },
    { DocId: 20, Name: [{}] },
  ]);
});

test.each([
  [{}, 'null,0,0'],
  [{ a: {} }, 'null,0,1'],
  [{ a: { b: [] } }, 'null,0,1', { a: {} }],
  [{ a: null }, 'null,0,0', {}],
  [{ a: { b: [{}] } }, 'null,0,2'],
  [{ a: { b: [{ c: 1 }, {}] } }, '1,0,3 null,1,2'],
])('the empty groups of %j survive', (record, entries, back = record) => {
  const nested = parseSchema('a.b[*].c');
  expect(written(shred(nested, [record]))).toEqual([`a.b.c ${entries}`]);
  expect(assemble(nested, shred(nested, [record]))).toStrictEqual([back]);
});

test('the trace has a step for each entry, and prints as indented text', () => {
  const steps = [...trace(schema, shred(schema, DOCUMENTS), FIGURE_5)];
  expect(steps).toHaveLength(7);
  expect(steps[2]).toMatchObject({
    record: 1,
    column: 'Name.Language.Country',
    index: 1,
    entry: [null, 2, 2],
    nextR: 1,
    nextColumn: 'Name.Language.Country',
    begun: ['Name.Language'],
    ended: ['Name.Language', 'Name'],
    soFar: { DocId: 10, Name: [{ Language: [{ Country: 'us' }, {}] }] },
  });
  expect([...traceLines(steps.slice(5))]).toEqual([
    'record 2',
    '  DocId = 20 (r 0, d 0); next r 0 -> Name.Language.Country',
    '  begin Name',
    '    Name.Language.Country = NULL (r 0, d 1); next r 0 -> END',
    '  end Name',
  ]);
});

test('in Mermaid, transitions share an arrow, and a name stays text', () => {
  expect(fsmMermaid(buildFsm(parseSchema('"<b>"[*].c[*]')))).toBe(
    'flowchart LR\n  s0["#60;b#62;.c<br>max r 2"]\n  s1(["END"])\n  s0 -->|"0"| s1\n  s0 -->|"1, 2"| s0',
  );
});
