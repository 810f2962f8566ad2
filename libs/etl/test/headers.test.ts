import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, write } from '#testing/files';
import { readLayout } from '../src/formats/delimited/layout.js';
import { inferSource } from '../src/index.js';
import { loaded, sourceWith } from './support.js';

/** The line before the rows, and the header, with `/` for a line break. */
async function headerOf(text: string) {
  const root = folder();
  write(root, { a: text.replaceAll('/', '\n') });
  const { layout } = await readLayout({ path: 'a', location: join(root, 'a') }, {}, new Set());
  return `${layout.headerLine}: ${layout.settings?.header === false ? 'none' : layout.header.join('|')}`;
}

async function added(files: Record<string, string>) {
  const source = sourceWith({}, files);
  const declared = (await inferSource({ files: 'data' }, { root: source.root })).source;
  await source.load(declared);
  return { ...source, declared };
}

describe('the header', () => {
  test.each([
    ['# Visits/# -----/# Site: a, b/#/page,n/home,4', '5: page|n'],
    [`${'# note/'.repeat(70)}page,n/home,4`, '71: page|n'],
    ['# Office;;/# ;;/No.;;7/Town;Kind;Size/Ely;city;2,5/Rye;port;1,5', '4: Town|Kind|Size'],
    ['# a list/name/Ann', '2: name'],
    ['#,name/1,Ann', '1: #|name'],
    ['# made today/#id,name/#a,Ann/b,Bo', '2: #id|name'],
    ['# of seats/4/2', '1: # of seats'],
    [
      'Shop,Web,,Till,/,Sold,Sum,Sold,Sum/Ely,1,2,3,4',
      '2: Shop|Web Sold|Web Sum|Till Sold|Till Sum',
    ],
    ['Sales//,Web,Web,Till/Shop,Sold,Sum,Sold/Ely,1,2,3', '4: Shop|Web Sold|Web Sum|Till Sold'],
    ['Web,Web,Till,Till/Sold,Sum,Lent,Fee/1,2,3,4', '2: Web Sold|Web Sum|Till Lent|Till Fee'],
    [',name,mark/x,Ann,NA/y,Bo,5', '1: |name|mark'],
    ['By,Ann,,/Shop,Note,Note,Sum/Ely,x,y,3', '2: Shop|Note|Note|Sum'],
    [',a,b/0,x,y/1,z,w', '1: |a|b'],
    ['name,,town/Ann,x,Ely/Bo,y,Rye', '1: name||town'],
    ['Output//country,2023,2024/Peru,1.5,2.5', '3: country|2023|2024'],
    ['7,2026-05-04,1.25,sent/8,2026-05-05,3.50,lost', '0: none'],
    ['h2 2026-05-04T08:00:00Z 0.5 "GET"/h2 2026-05-04T08:00:01Z -1 "GET"', '0: none'],
    ['# dump/ann,NA,4/bo,2,5', '1: none'],
  ])('of %s', async (text, header) => expect(await headerOf(text)).toBe(header));

  test.each(['size,10,20/a,1,2', 'a,5/b,2.5', 'a,5'])('of %s is open', (text) =>
    expect(headerOf(text)).rejects.toThrow(/`header: false`.*`header_row: 1`/),
  );

  test('of two rows names the columns, in any later order', async () => {
    const source = await added({ '1.csv': ',Web,,Till,\nShop,Sold,Sum,Sold,Sum\nEly,1,2,3,4' });
    source.put({
      '2.csv': ',Till,,Web,\nShop,Sold,Sum,Sold,Sum\nRye,7,8,5,6',
      'no-rows.csv': 'Shop,Web,,Till,\n,Sold,Sum,Sold,Sum\n',
    });
    await source.load(source.declared);
    expect(await source.query('select web_sold, till_sum from t order by 1')).toEqual([
      ['1', '4'],
      ['5', '8'],
    ]);
  });
});

describe('with no header', () => {
  test('every row loads, and the columns may be renamed or left out', async () => {
    const source = await added({ 'a.csv': '7,2026-05-04,sent\n8,2026-05-05,lost\n' });
    expect(source.declared.header).toBe(false);
    await source.load({ header: false, columns: { column_2: 'date', state: 'text' } });
    expect(await source.query()).toEqual([
      ['2026-05-04', 'sent', '7'],
      ['2026-05-05', 'lost', '8'],
    ]);
  });

  test('a source that expects one names the key', () =>
    expect(loaded({ columns: { n: 'integer' } }, '1\n2')).rejects.toThrow('`header: false`'));
});

describe('logs', () => {
  test('the Common and Combined formats have named, typed columns', async () => {
    const log = [
      '198.51.100.7 - ann [04/May/2026:08:00:01 +0200] "GET /a?b=1,2 HTTP/1.1" 200 512',
      String.raw`shop.test:443 ::1 - - [04/May/2026:08:00:02 -0100] "\x16\x03" 400 - "-" "Bot \"x\" (a, b)" 0.004`,
    ];
    const source = await added({ 'access.log': `${log.join('\n')}\n` });
    expect(source.declared).toMatchObject({ format: 'access-log', columns: { bytes: 'integer' } });
    const columns =
      'client, user_name, time, method, path, status, bytes, referrer, user_agent, virtual_host, extra';
    expect(await source.query(`select ${columns} from t order by _row`)).toEqual([
      [
        '198.51.100.7',
        'ann',
        '2026-05-04T06:00:01Z',
        'GET',
        '/a?b=1,2',
        '200',
        '512',
        null,
        null,
        null,
        null,
      ],
      [
        '::1',
        null,
        '2026-05-04T09:00:02Z',
        null,
        null,
        '400',
        null,
        null,
        'Bot "x" (a, b)',
        'shop.test:443',
        '0.004',
      ],
    ]);
    await expect(loaded({ format: 'access-log' }, `${log[0]}\nrestarting\n`)).rejects.toThrow(
      'a.csv:2: this is not a line of an access log',
    );
  });

  test("an AWS load balancer's log has named, typed columns, old or new", async () => {
    const time = '2026-05-04T08:00:00.250000Z';
    const later = `- - arn:group "Root=1" "shop.test" "-" 3 ${time} "waf,forward" "-" "-" "10.0.0.9:80" "200" "-" "-" TID_1`;
    const log = [
      String.raw`h2 ${time} app/shop/1 2001:db8::7:4100 10.0.0.9:80 0.001 1.500 0.000 200 200 40 900 "GET https://shop.test:443/a?b=1,2 HTTP/2.0" "Bot \"x\" (a, b)" ${later} "-" 7`,
      `${time} classic 198.51.100.7:4200 - -1 -1 -1 503 - 0 0 "- - - " "-" - -`,
    ];
    const source = await added({ 'lb.log': `${log.join('\n')}\n` });
    expect(source.declared).toMatchObject({ format: 'elb-log', columns: { time: 'timestamp' } });
    const columns = `type, client, client_port, target, target_processing_time, target_status_code,
      method, url, user_agent, matched_rule_priority, conn_trace_id, extra`;
    const rows = await source.query(`select ${columns} from t order by _row`);
    expect(rows.map((row) => row.map(String).join('|'))).toEqual([
      'h2|2001:db8::7|4100|10.0.0.9|1.500000|200|GET|https://shop.test:443/a?b=1,2|Bot "x" (a, b)|3|TID_1|"-" 7',
      `null|198.51.100.7|4200${'|null'.repeat(9)}`,
    ]);
    await expect(loaded({ format: 'elb-log' }, log[0].split('Bot')[0])).rejects.toThrow(
      'a.csv:1: this is not a line of an access log',
    );
  });

  test.each(['2026-05-04T08:00:00Z', '[04/May/2026:08:00:00 +0000]'])(
    'fields between spaces, with the time as %s',
    async (time) => {
      const line = (n: number) => `h2 ${time} 0.01${n} 20${n} "GET / HTTP/2" "A (b, c)"\n`;
      const source = await added({ 'lb.log': line(0) + line(4) });
      expect(source.declared).toMatchObject({ header: false, delimiter: ' ' });
      expect(await source.query()).toEqual(
        [0, 4].map((n) => [
          'h2',
          '2026-05-04T08:00:00Z',
          `0.01${n}`,
          `20${n}`,
          'GET / HTTP/2',
          'A (b, c)',
        ]),
      );
    },
  );

  test.each([' ', '\t'])('#Fields names the columns of rows with %j', async (gap) => {
    const head = '#Software: x\n#Fields: date cs(Referer) sc-status\n';
    const rows = (status: number) => `${['2026-05-04', '-', status].join(gap)}\n`;
    const source = await added({ 'a.log': head + rows(200) + head + rows(404) });
    expect(await source.query('select cs_referer, sc_status from t order by _row')).toEqual([
      [null, '200'],
      [null, '404'],
    ]);
    source.put({ 'b.log': `${head}${rows(500)}#Fields: date sc-bytes sc-status\n${rows(1)}` });
    await expect(source.load(source.declared)).rejects.toThrow(
      'b.log:4: the log changes its fields',
    );
  });
});
