import { expect, test } from 'vitest';
import { contents, folder } from '#testing/files';
import { generateClickstream } from '../src/index.js';

async function generate(seed: number) {
  const output = folder();
  const rows = await generateClickstream({ output, days: 3, seed });
  return { rows, files: Object.values(contents(output)).map((file) => atob(file)) };
}

test('a seed decides every byte, and every row has the 14 fields', async () => {
  const { rows, files } = await generate(1);
  expect((await generate(1)).files).toEqual(files);
  expect((await generate(2)).files).not.toEqual(files);
  const lines = files.flatMap((file) => file.trim().split('\n').slice(1));
  expect(lines.filter((line) => /^(\d+;){7}[ABCP]\d+(;\d+){6}$/.test(line))).toHaveLength(rows);
});
