/** Results go to standard output, and everything else to standard error. */
import { inspect, styleText } from 'node:util';

/** Escapes control characters, because a terminal would obey those in the data. */
export function visible(text: string): string {
  return text.replace(/(?!\n)\p{Cc}/gu, (char) =>
    JSON.stringify(char)
      .slice(1, -1)
      .replace(/\p{Cc}/u, '\uFFFD'),
  );
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function tell(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function paint(colour: 'red' | 'yellow' | 'green' | 'dim', text: string): string {
  const wanted = process.stderr.isTTY && process.stdout.isTTY && process.stderr.hasColors();
  return wanted ? styleText(colour, text) : text;
}

export function indent(text: string, by = 2): string {
  return text.replace(/^/gm, ' '.repeat(by));
}

export function errorText(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  const stack = process.argv.includes('--debug') ? `\n${inspect(error)}` : '';
  return `${paint('red', 'error:')} ${visible(message + stack)}`;
}

export function printError(error: unknown): void {
  tell(errorText(error));
}

export function printJson(value: unknown): void {
  const plain = (_: string, each: unknown) => {
    if (typeof each === 'bigint')
      return Number.isSafeInteger(Number(each)) ? Number(each) : String(each);
    if (!(each instanceof Error)) return each;
    const { code, place } = each as { code?: string; place?: object };
    return { code, message: each.message, ...place };
  };
  print(JSON.stringify(value, plain, 2));
}
