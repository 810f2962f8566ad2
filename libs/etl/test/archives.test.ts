import { text as streamText } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { unpack } from '@mw/partitioned-store/files/internal';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { describe, expect, test } from 'vitest';
import { startS3 } from '#testing/s3';
import { readBytes } from '../src/files/read.js';
import { loaded, sourceWith } from './support.js';

const ab = { columns: { a: 'integer', b: 'text' } };

/** A zstd frame. A block is a text as it is, or a byte and how often it repeats. */
function zstd(blocks: (string | [byte: number, times: number])[]): Buffer {
  const parts = blocks.flatMap((block, n) => {
    const isRun = typeof block !== 'string';
    const header = Buffer.alloc(3);
    const size = isRun ? block[1] : block.length;
    header.writeUIntLE(size * 8 + Number(isRun) * 2 + Number(n === blocks.length - 1), 0, 3);
    return [header, isRun ? Buffer.of(block[0]) : Buffer.from(block)];
  });
  return Buffer.concat([Buffer.from('28b52ffd0038', 'hex'), ...parts]);
}

async function zip(entries: Record<string, string | Buffer>, options = {}): Promise<Buffer> {
  const writer = new ZipWriter(new Uint8ArrayWriter(), {
    useWebWorkers: false,
    level: 0,
    ...options,
  });
  for (const [name, content] of Object.entries(entries))
    await writer.add(name, new Uint8ArrayReader(new Uint8Array(Buffer.from(content))));
  return Buffer.from(await writer.close());
}

describe('zstd', () => {
  const csv = zstd(['a,b\n1,', [0x78, 3], '\n']);

  test('is unpacked, in any format of text', async () => {
    const json = Buffer.concat([zstd(['{"a":2,']), zstd(['"b":"y"}\n'])]);
    const source = sourceWith(ab, { '1.csv.zst': csv, '2.jsonl.zst': json });
    await source.load();
    expect(await source.query()).toEqual([
      ['1', 'xxx'],
      ['2', 'y'],
    ]);
  });

  test.each([1, 4, 8])('that lacks its last %i bytes loads nothing', (lost) =>
    expect(loaded(ab, csv.subarray(0, -lost))).rejects.toThrow('the zstd data is cut short'),
  );

  test('with any one bit changed gives an error, or else the right bytes', async () => {
    // Written by the zstd command, with a checksum.
    const packed = Buffer.from(
      'KLUv/WR6Af0EAIJIFBagNYUOUXSfEyVUsc3avbeUlvI69AwBT29nX5denfr0dvZx4cWJDy8nHxdenPbsbu5t2bVp' +
        'z+4m4Q0WwVUTPXM7+bYQh8E4CAAQAwFHIRtFIScggKPSA8c4xmMcwzGO8RjHcIxjOMYxHOMYx3iMYzjGMT7GyGOI' +
        'PEbIY4A8xsdjeDxGx2NwPMbGY2gcgxu4wQ3c4AZucINxg3CRCawRth8=',
      'base64',
    );
    const rows = Array.from({ length: 40 }, (_, n) => `${n},row number ${n % 7}\n`);
    const text = `a,b\n${rows.join('')}`;
    const read = (bytes: Buffer) => streamText(unpack([bytes], 'zstd', { chunkSize: 64 }));
    expect(await read(packed)).toBe(text);
    for (let bit = 0; bit < packed.length * 8; bit++) {
      const damaged = Buffer.from(packed);
      damaged[bit >> 3] ^= 1 << (bit & 7);
      expect([text, 'BAD_FILE']).toContain(await read(damaged).catch(({ code }) => code));
    }
    packed[packed.length - 1] ^= 1;
    await expect(loaded(ab, packed)).rejects.toThrow('its checksum does not match');
  });

  test('is refused soon after it passes the limit', async () => {
    const huge = zstd(Array(1_000_000).fill([0x78, 1 << 17]));
    const location = sourceWith({}, { 'a.zst': huge }).path('a.zst');
    let size = 0;
    const read = async () => {
      for await (const chunk of readBytes({ path: 'a.zst', location })) size += chunk.length;
    };
    await expect(read()).rejects.toThrow('a.zst: over the limit of 200 times its size');
    expect(size).toBeLessThanOrEqual(250_000_000);
  });
});

describe('a zip', () => {
  const entries = {
    'may/1.csv': 'a,b\n1,x\n',
    'may/2.csv': 'b;a\ny;2\n',
    '3.json.gz': gzipSync('{"a":3,"b":"z"}'),
    '__MACOSX/._1.csv': '\0',
  };

  test('stands for its files, which load once', async () => {
    const source = sourceWith(ab, { 'e.zip': await zip(entries) });
    await source.load();
    expect((await source.load()).files).toEqual([]);
    source.put({ 'e.zip': await zip({ ...entries, '4.csv': 'a\n4' }) });
    await source.load();
    expect(await source.query('select a, b, _file from t order by a')).toEqual([
      ['1', 'x', 'data/e.zip/may/1.csv'],
      ['2', 'y', 'data/e.zip/may/2.csv'],
      ['3', 'z', 'data/e.zip/3.json.gz'],
      ['4', null, 'data/e.zip/4.csv'],
    ]);
  });

  test('in S3 is listed, and then downloaded once for all of its files', async () => {
    const s3 = await startS3();
    await s3.put({ 'in/e.zip': await zip(entries) });
    const source = sourceWith({ ...ab, files: 's3://bucket/in', endpoint: s3.endpoint });
    const requests = () => s3.requests.splice(0).filter((url) => url.includes('e.zip')).length;
    requests();
    await source.load();
    const first = requests();
    expect(await source.query('select sum(a) from t')).toEqual([['6']]);
    expect((await source.load()).files).toEqual([]);
    expect(requests()).toBe(first - 1);
  });

  test('gives only the entries that `zip_entries` matches', async () => {
    const archive = await zip({ ...entries, 'README.txt': 'Thank you' });
    const source = sourceWith({ ...ab, zip_entries: '**/*.csv' }, { 'e.zip': archive });
    expect((await source.load()).files).toHaveLength(2);
  });

  test('that is damaged, locked or too large loads nothing', async () => {
    const load = (archive: Buffer) => sourceWith(ab, { 'e.zip': archive }).load();
    const whole = await zip({ '1.csv': 'a,b\n1,x\n' });
    await expect(load(whole.subarray(0, -30))).rejects.toThrow('e.zip: the zip data is cut short');
    const changed = Buffer.from(whole.toString('latin1').replace('1,x', '7,x'), 'latin1');
    await expect(load(changed)).rejects.toThrow(
      'e.zip/1.csv: the zip data is cut short or damaged',
    );
    await expect(load(await zip(entries, { password: 'p' }))).rejects.toThrow('has a password');

    const large = await zip({ '1.csv': 'a,b\n1,x\n' }, { zip64: false });
    large.writeUInt32LE(3e9, large.indexOf('PK\x01\x02') + 24);
    await expect(load(large)).rejects.toThrow('e.zip: over the limit of 200 times its size');
  });
});
