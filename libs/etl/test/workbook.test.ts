import { strToU8, zipSync } from 'fflate';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { inferSource } from '../src/index.js';
import { sourceWith } from './support.js';

/** A number under a format, which is a pattern or the id of a built-in one. */
const under = (format: string | number, value: number | string) => ({
  format,
  xml: `<v>${value}</v>`,
});
const typed = (type: string, xml: string) => ({ type, xml });

/** A workbook of one sheet, written by hand so that a test can choose its XML. */
function workbook(rows, { merges = [], settings = '', strings = '', prefix = '' } = {}) {
  const formats: (string | number)[] = [0];
  const cellXml = (cell, address: string) => {
    if (cell === null) return '';
    if (typeof cell === 'number') return `<c r="${address}"><v>${cell}</v></c>`;
    const { type, xml, format } =
      typeof cell === 'string' ? typed('inlineStr', `<is><t>${cell}</t></is>`) : cell;
    const style = format === undefined ? 0 : formats.push(format) - 1;
    return `<c r="${address}" s="${style}" t="${type ?? 'n'}">${xml}</c>`;
  };
  const data = rows.map((cells, row) => {
    const each = cells.map((cell, n) => cellXml(cell, `${'ABCDEFGH'[n]}${row + 1}`));
    return `<row r="${row + 1}">${each.join('')}</row>`;
  });
  const idOf = (format, n) => (typeof format === 'number' ? format : 200 + n);
  const patterns = formats.map((format, n) =>
    typeof format === 'number' ? '' : `<numFmt numFmtId="${200 + n}" formatCode='${format}'/>`,
  );
  const styles = formats.map((format, n) => `<xf numFmtId="${idOf(format, n)}"/>`);
  const merged = merges.map((ref) => `<mergeCell ref="${ref}"/>`);
  const parts = {
    'xl/workbook.xml': `<workbook>${settings}<sheets><sheet name="Data" r:id="one"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="one" Type="urn:x/worksheet" Target="/xl/data.xml"/></Relationships>`,
    'xl/sharedStrings.xml': `<sst>${strings}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${patterns.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
    'xl/data.xml': `<worksheet><sheetData>${data.join('')}</sheetData><mergeCells>${merged.join('')}</mergeCells></worksheet>`,
  };
  const prefixed = (xml: string) => strToU8(xml.replace(/<\/?/g, `$&${prefix}`));
  return zipSync(Object.fromEntries(Object.entries(parts).map(([n, xml]) => [n, prefixed(xml)])));
}

/** The texts that a column of these cells loads as. */
async function textsOf(cells, options = {}) {
  const rows = [['id', 'cell'], ...cells.map((cell, n) => [n, cell])];
  const columns = { id: 'integer', cell: 'text' };
  const source = sourceWith({ columns }, { 'a.xlsx': workbook(rows, options) });
  await source.load();
  return (await source.query('select cell from t order by id')).flat();
}

async function expectTexts(cases: [cell: unknown, text: string | null][], options = {}) {
  const cells = cases.map(([cell]) => cell);
  expect(await textsOf(cells, options)).toEqual(cases.map(([, text]) => text));
}

async function added(rows, options = {}, keys = {}) {
  const source = sourceWith({}, { 'a.xlsx': workbook(rows, options) });
  const { source: declared } = await inferSource({ files: 'data', ...keys }, { root: source.root });
  await source.load(declared);
  return { names: Object.keys(declared.columns), rows: await source.query() };
}

describe('a cell', () => {
  test('that holds a duration keeps its days', () =>
    expectTexts([
      [under('[h]:mm:ss', 2.25), '54:00:00'],
      [under(46, 0.125), '3:00:00'],
      [under('[hh]:mm', 0.125), '03:00:00'],
      [under('[h]:mm', -1.0625), '-25:30:00'],
      [under('[mm]:ss.00', 90.25 / 86400), '0:01:30.250'],
      [under('h:mm', 0.375), '09:00:00'],
      [under('h:mm', 1.25), '30:00:00'],
      [typed('d', '<v>PT54H30M</v>'), '54:30:00'],
    ]));

  test('that pads a whole number with zeros is a code', () =>
    expectTexts([
      [under('000000', 4711), '004711'],
      [under('00000\\-0000', 10020003), '01002-0003'],
      [under('"INV-"0000', 42), 'INV-0042'],
      [under('000000', 47.5), '47.5'],
    ]));

  test('is never rounded or decorated by its format', () =>
    expectTexts([
      [under('0.00', '1.0049999999999999'), '1.005'],
      [under('0', 2.5), '2.5'],
      [under('0%', 0.045), '0.045'],
      [under('$#,##0.00;($#,##0.00)', -1200.5), '-1200.5'],
      [under('#,##0,', 1234567), '1234567'],
      [under('0.0 "days"', 3), '3'],
      [under('mmm yy', 46100.5), '2026-03-19 12:00:00'],
      [under('h:mm', 46100.5), '2026-03-19 12:00:00'],
      [under(14, 1e20), '100000000000000000000'],
    ]));

  test("follows the workbook's date system", async () => {
    await expectTexts([
      [under(14, 45000), '2023-03-15'],
      [under(14, 1), '1900-01-01'],
      [under(31, 61), '1900-03-01'],
    ]);
    for (const flag of ['1', 'true']) {
      const settings = `<workbookPr date1904="${flag}"/><extLst><workbookPr/></extLst>`;
      await expectTexts(
        [
          [under(14, 45000), '2027-03-16'],
          [under(46, 1.5), '36:00:00'],
        ],
        { settings },
      );
    }
  });

  test.each(['Asia/Seoul', 'America/Denver'])('in ISO 8601 ignores the host zone %s', (zone) => {
    vi.stubEnv('TZ', zone);
    onTestFinished(() => vi.unstubAllEnvs());
    return expectTexts([
      [typed('d', '<v>2026-07-04T01:15:00</v>'), '2026-07-04 01:15:00'],
      [typed('d', '<v>2026-07-04T01:14:59.99999999997</v>'), '2026-07-04 01:15:00'],
      [typed('d', '<v>2026-07-04</v>'), '2026-07-04'],
      [typed('d', '<v>2026-02-30</v>'), '2026-02-30'],
      [typed('d', '<v>01:15:00</v>'), '01:15:00'],
    ]);
  });

  test.each(['', 'main:'])('is the same with the prefix "%s"', (prefix) => {
    const strings =
      '<si><r><t>東京</t></r><r><t xml:space="preserve"> Tower</t></r><rPh><t>トウキョウ</t></rPh></si>';
    return expectTexts(
      [
        [typed('e', '<f>A1/0</f><v>#REF!</v>'), '#REF!'],
        [typed('s', '<v>0</v>'), '東京 Tower'],
        [typed('b', '<v>0</v>'), 'false'],
        [typed('str', '<f>""</f><v/>'), null],
        ['a &amp;lt; &#128512;_x000A__x005F_x000A_', 'a &lt; 😀\n_x000A_'],
      ],
      { prefix, strings },
    );
  });
});

describe('a formula', () => {
  const formula = (result?: number) => ({
    xml: `<f>A2*2</f>${result === undefined ? '' : `<v>${result}</v>`}`,
  });
  const settings = '<calcPr fullCalcOnLoad="1"/>';

  test.each([
    ['no result', formula(), {}],
    ['no result, under a prefix', formula(), { prefix: 'main:' }],
    ['a 0 in place of its result', formula(0), { settings }],
  ])('with %s stops the load', (_, cell, options) =>
    expect(textsOf([5, cell], options)).rejects.toThrow(
      'a.xlsx:3: a formula has no saved value, in column B',
    ),
  );

  test('that truly gave 0 loads', async () => {
    expect(await textsOf([formula(0)])).toEqual(['0']);
    expect(await textsOf([formula(0), formula(2)], { settings })).toEqual(['0', '2']);
  });
});

describe('merged cells', () => {
  const visits = [
    ['Visits in spring'],
    ['City', 'Web', null, 'App', null],
    [null, 'Users', 'Sales', 'Users', 'Sales'],
    ['Oslo', 1, 2, 3, 4],
    ['Rome', 5, 6, 7, 8],
  ];
  const merges = ['A1:E1', 'A2:A3', 'B2:C2', 'D2:E2'];

  test.each([
    ['with a label over both rows', merges, {}],
    ['with none', merges.filter((ref) => ref !== 'A2:A3'), {}],
    ['from a given row', merges, { header_row: 2 }],
  ])('make a header of two rows, %s', async (_, some, keys) => {
    expect(await added(visits, { merges: some }, keys)).toEqual({
      names: ['city', 'web_users', 'web_sales', 'app_users', 'app_sales'],
      rows: visits.slice(3).map((row) => row.map(String)),
    });
  });

  test('make a header of three rows, with years in it', async () => {
    const rows = [
      ['City', 'Sales', null, null, null, 'Note'],
      [null, 'Web', null, 'App'],
      [null, 2025, 2026, 2025, 2026],
      ['Oslo', 1, 2, 3, 4, 'new'],
    ];
    const { names } = await added(rows, { merges: ['A1:A3', 'B1:E1', 'B2:C2', 'D2:E2', 'F1:F3'] });
    expect(names.join()).toBe(
      'city,sales_web_2025,sales_web_2026,sales_app_2025,sales_app_2026,note',
    );
  });

  test.each([3, undefined])(
    'leave alone a source that declares the labels of the lower row, with header_row %s',
    async (headerRow) => {
      const columns = {
        users: 'integer',
        sales: 'integer',
        users_2: 'integer',
        sales_2: 'integer',
      };
      const source = sourceWith(
        { columns, header_row: headerRow },
        { 'a.xlsx': workbook(visits, { merges }) },
      );
      await source.load();
      expect(await source.query('select sum(users), sum(sales_2) from t')).toEqual([['6', '12']]);
    },
  );

  test('in a title, or in a header of one row, take no row of data', async () => {
    const people = [
      ['Ada', 'Byron', 'London'],
      ['Alan', 'Turing', 'Wilmslow'],
    ];
    const titled = await added([['People'], ['First', 'Last', 'City'], ...people], {
      merges: ['A1:C1'],
    });
    expect(titled).toEqual({ names: ['first', 'last', 'city'], rows: people });
    const wide = await added([['Name', null, 'City'], ...people], { merges: ['A1:B1'] });
    expect(wide.rows).toEqual(people);
  });

  test('give a label to each of their rows, and an amount to the first', async () => {
    const rows = [
      ['Region', 'Shop', 'Rent'],
      ['North', 'a', 900],
      [null, 'b', null],
      [null, 'c', 70],
    ];
    expect((await added(rows, { merges: ['A2:A3', 'C2:C3'] })).rows).toEqual([
      ['North', 'a', '900'],
      ['North', 'b', null],
      [null, 'c', '70'],
    ]);
  });
});

describe('a sheet, like a CSV file,', () => {
  const data = [
    ['tea', 4, 12],
    ['rice', 1, 30],
    ['salt', 2, 5],
  ];
  const header = ['Item', 'Count', 'Cost'];
  const texts = data.map((row) => row.map(String));

  test('may start with comments', async () => {
    const rows = [['# Stock list'], ['# From', 'the till'], [], header, ...data];
    expect(await added(rows)).toEqual({ names: ['item', 'count', 'cost'], rows: texts });
  });

  test('may have no header', async () => {
    expect((await added(data, {}, { header: false })).rows).toEqual(texts);
    const columns = { item: 'text', count: 'integer', cost: 'integer' };
    const source = sourceWith({ columns, header: false }, { 'a.xlsx': workbook(data) });
    await source.load();
    expect(await source.query('select item, count, cost from t order by _row')).toEqual(texts);
  });

  test.each([
    ['above', [header, ['Total', 7, 47], ...data]],
    ['below', [header, ...data, [], ['Total', 7, { xml: '<f>SUM(C2:C4)</f><v>47</v>' }]]],
  ])('never loads the totals %s its data', async (_, rows) => {
    const columns = { item: 'text', count: 'integer', cost: 'integer' };
    const source = sourceWith({ columns }, { 'a.xlsx': workbook(rows) });
    await expect(source.load()).rejects.toThrow('totals: skip');
    await source.load({ totals: 'skip' });
    expect(await source.query()).toEqual(texts);
  });
});

test.each([
  [typed('s', '<v>7</v>'), 'the shared text 7 is missing'],
  [typed('n', '<v>7'), 'closing tag mismatch'],
  [typed('n', '<v>7</v></c><c r="B2"><v>8</v>'), 'row 2 has a cell twice'],
  [typed('n', '</c><c r="A9999999"><v>8</v>'), 'there is no cell A9999999'],
  [typed('n', '</c><c r="XFD1048576"><v>8</v>'), 'over the limit of 2,000 columns'],
])('a damaged or oversized sheet loads nothing: %#', (cell, message) =>
  expect(textsOf([cell])).rejects.toThrow(message),
);
