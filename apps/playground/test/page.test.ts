import { preview } from 'vite';
import { afterAll, expect, test } from 'vitest';
import { visit } from '#testing/browser';

const server = await preview({ preview: { host: '127.0.0.1', port: 0 } });
const [url] = server.resolvedUrls.local;
afterAll(() => server.close());

const states = (page) => page.locator('.state text:first-of-type').allTextContents();

test('edits the schema, toggles a column, steps the trace and sees an error', async () => {
  const { page, errors } = await visit(url);
  const schema = page.getByLabel('Schema');
  await schema.fill('DocId!\nName[*].Language[*].Country\nName[*].Url');
  expect(await states(page)).toEqual(['DocId', 'Name.Language.Country', 'Name.Url', 'END']);

  await page.getByRole('checkbox', { name: 'Name.Url' }).press('Space');
  expect(await states(page)).toEqual(['DocId', 'Name.Language.Country', 'END']);
  expect(await page.locator('.verdict').first().textContent()).toMatch(
    /Links, .*Code \(outside the schema\); Name.Url \(not selected\)/,
  );

  await page.getByRole('button', { name: 'Step' }).focus();
  for (let n = 0; n < 3; n++) await page.keyboard.press('Enter');
  expect(await page.locator('tr[aria-current] td').allTextContents()).toEqual(['NULL', '2', '2']);
  expect(await page.locator('.arrow[aria-current]').getAttribute('aria-label')).toMatch(
    'Country to Name.Language.Country on r = 1, 2',
  );
  expect(JSON.parse(await page.locator('#so-far').textContent())).toEqual({
    DocId: 10,
    Name: [{ Language: [{ Country: 'us' }, {}] }],
  });

  await schema.fill('DocId!\nName..Url');
  expect(await page.locator('#schema-error').textContent()).toMatch(
    'line 2: Name..Url: a name is empty',
  );
  expect([await page.getByText('Stale').isVisible(), (await states(page)).length]).toEqual([
    true,
    3,
  ]);
  await schema.fill('Name.Url');
  expect(await page.locator('#records-error').textContent()).toMatch(
    'record 1: Name: expected an object',
  );

  await page.getByRole('button', { name: 'Reset' }).click();
  expect([await page.getByText('Stale').isVisible(), (await states(page)).length]).toEqual([
    false,
    7,
  ]);
  await page.getByRole('button', { name: 'Select none' }).click();
  expect(await page.getByText('Select a column to').isVisible()).toBe(true);
  expect(errors).toEqual([]);
});

test('a link carries the input and the selection, and markup in it stays text', async () => {
  const { page } = await visit(url);
  await page.getByLabel('Schema').fill('<img src=x>\nn');
  await page
    .getByLabel('Records')
    .fill('[{ "<img src=x>": "<img src=y>", "n": 9007199254740993 }]');
  await page.getByRole('checkbox', { name: 'n', exact: true }).uncheck();
  await page.getByRole('button', { name: 'Copy link' }).click();

  const { page: other, errors } = await visit(page.url());
  expect(await states(other)).toEqual(['<img src=x>', 'END']);
  expect(await other.locator('td:first-child').allTextContents()).toEqual([
    '"<img src=y>"',
    '9007199254740993',
  ]);
  expect([await other.locator('img').count(), errors]).toEqual([0, []]);
});

test('every example fits a narrow screen', async () => {
  const { page } = await visit(url, 360);
  for (let index = 0; index < 4; index++) {
    await page.getByLabel('Example').selectOption({ index });
    expect(await page.getByRole('alert').allTextContents()).toEqual(['', '']);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  }
});
