import { expect, test } from 'vitest';
import { MwError } from '../src/index.js';
import { withLocation } from '../src/internal.js';

class TooMany extends MwError {
  constructor(readonly count: number) {
    super('OVER_LIMIT', 'too many', { hint: 'Send fewer.', cause: 'the cause' });
  }
}

test('an error keeps its class and fields when it is given a place', () => {
  const error = withLocation(withLocation(new TooMany(3), { file: 'a.csv', line: 2 }), {
    table: 'raw.a',
  });
  expect(error).toBeInstanceOf(TooMany);
  expect(error).toMatchObject({
    count: 3,
    code: 'OVER_LIMIT',
    cause: 'the cause',
    place: { file: 'a.csv', line: 2, table: 'raw.a' },
    message: 'a.csv:2: too many\nSend fewer.',
  });
});
