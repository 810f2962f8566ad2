import { closeSync, openSync, writeFileSync } from 'node:fs';

/** Text that is written in blocks. */
export class TextFile {
  readonly #descriptor: number;
  #block = '';

  constructor(readonly path: string) {
    this.#descriptor = openSync(path, 'w');
  }

  write(text: string): void {
    if ((this.#block += text).length < 1 << 18) return;
    writeFileSync(this.#descriptor, this.#block);
    this.#block = '';
  }

  close(): void {
    try {
      writeFileSync(this.#descriptor, this.#block);
    } finally {
      closeSync(this.#descriptor);
    }
  }
}
