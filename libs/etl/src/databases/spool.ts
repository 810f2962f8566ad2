/**
 * A work file of rows as text, in the format of PostgreSQL's `COPY`: a line for each row, tabs
 * between cells, `\N` for NULL, and backslash escapes. DuckDB can split it among threads anywhere.
 * Each line starts with a mark, which is NULL for a plain row.
 */
import { randomUUID } from 'node:crypto';
import { open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { fileList } from '@mw/partitioned-store/duckdb/internal';

/** A value as text. Bytes are `\x` and hexadecimal digits. */
export type Cell = string | null;

const BLOCK = 1 << 20;
const NEWLINE = 10;
const SPECIAL = /[\\\t\n\r\0]/g;
const ESCAPES: Record<string, string> = {
  '\\': '\\\\',
  '\t': '\\t',
  '\n': '\\n',
  '\r': '\\r',
  '\0': '\\0',
};

/** Each letter that may follow a backslash, and the character that the two stand for. */
const ESCAPED = { t: 9, n: 10, r: 13, b: 8, f: 12, v: 11, 0: 0 };

const escape = (cell: Cell) =>
  cell === null ? '\\N' : cell.replace(SPECIAL, (special) => ESCAPES[special] ?? special);

/** Bytes as a cell. */
export const bytesCell = (bytes: Buffer): Cell => `\\x${bytes.toString('hex')}`;

/** Takes rows, and then gives the SQL that reads them. */
export class Spool {
  readonly path: string;
  #file: FileHandle | undefined;
  #lines = '';
  #openLine = 0;
  #longestLine = 0;

  constructor(folder: string) {
    this.path = join(folder, `${randomUUID()}.tsv`);
  }

  /** Whether it is time to {@link flush}. */
  get isFull(): boolean {
    return this.#lines.length >= BLOCK;
  }

  add(mark: Cell, cells: readonly Cell[]): void {
    this.#lines += `${escape(mark)}\t${cells.map(escape).join('\t')}\n`;
  }

  async flush(): Promise<void> {
    const bytes = Buffer.from(this.#lines);
    this.#lines = '';
    await this.write(bytes);
  }

  /** Adds bytes that are in the format already. They may start or end within a line. */
  async write(bytes: Buffer): Promise<void> {
    const end = bytes.lastIndexOf(NEWLINE);
    this.#longestLine = Math.max(this.#longestLine, this.#openLine + bytes.length);
    this.#openLine = end < 0 ? this.#openLine + bytes.length : bytes.length - end;
    this.#file ??= await open(this.path, 'ax', 0o600);
    await this.#file.appendFile(bytes);
  }

  /** Runs `work`, which adds the rows, and closes the file. */
  async fill(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      await this.flush();
    } finally {
      await this.#file?.close();
    }
  }

  /** A query of the text columns `mark`, `c0`, `c1` and so on. Their escapes are still there. */
  sql(width: number): string {
    const names = ['mark', ...Array.from({ length: width }, (_, n) => `c${n}`)];
    const line = Math.max(2 * BLOCK, this.#longestLine + 2);
    return `from read_csv(${fileList([this.path])}, auto_detect = false, header = false,
      hive_partitioning = false, delim = '\t', quote = '', escape = '', new_line = '\\n',
      nullstr = '\\N', max_line_size = ${line}, buffer_size = ${4 * line},
      columns = {${names.map((name) => `${name}: 'varchar'`).join(', ')}})`;
  }
}

/** SQL for a cell without its escapes. */
export function unescaped(cell: string): string {
  const piece = Object.entries(ESCAPED).reduce(
    (text, [letter, code]) => `replace(${text}, '\\${letter}', chr(${code}))`,
    'piece',
  );
  const pieces = `list_transform(string_split(${cell}, '\\\\'), lambda piece: ${piece})`;
  return `case when contains(${cell}, '\\') then array_to_string(${pieces}, '\\') else ${cell} end`;
}
