/** Finds JSON numbers that DuckDB would change: it reads every fraction as a double. */

/** Up to 15 digits survive a double, so a run of interest has at least 17 characters with its point. */
const STRIDE = 16;

const IN_NUMBER = new Uint8Array(256).fill(1, 48, 58).fill(1, 46, 47);

/** Looks at one byte in 16, which no long run can avoid. A false alarm costs only time. */
export function hasRoundedNumber(bytes: Buffer): boolean {
  const { length } = bytes;
  const inNumber = (at: number) => at >= 0 && at < length && IN_NUMBER[bytes[at] ?? 0] === 1;
  for (let at = 0; at < length; at += STRIDE) {
    if (!inNumber(at) || !(inNumber(at - 8) || inNumber(at + 8))) continue;
    let start = at;
    let end = at + 1;
    while (inNumber(start - 1)) start--;
    while (inNumber(end)) end++;
    at = Math.max(at, end - STRIDE);
    if (end - start > STRIDE && isRounded(bytes, start, end)) return true;
  }
  return false;
}

function isRounded(bytes: Buffer, start: number, end: number): boolean {
  if (bytes[start - 1] === 34) return false;
  const run = bytes.toString('latin1', start, end);
  const isFraction = run.includes('.') || ((bytes[end] ?? 0) | 32) === 101;
  return isFraction && String(Number(run)) !== run.replace(/\.0*$|(\.\d*[1-9])0+$/, '$1');
}
