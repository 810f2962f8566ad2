/** Quotes text for use in SQL. No other file does its own quoting. */

/** A string literal. */
export function literal(text: string | null): string {
  if (text === null) return 'NULL';
  // The parser stops at a NUL byte, even inside quotes.
  const pieces = text.split('\0').map((piece) => `'${piece.replaceAll("'", "''")}'`);
  return pieces.length === 1 ? pieces.join('') : `(${pieces.join(' || chr(0) || ')})`;
}

/** A list of string literals. */
export function literals(texts: Iterable<string | null>): string {
  return `[${Array.from(texts, literal).join(', ')}]`;
}

/** The name of a column or other object. */
export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A table's name, such as `layer.name`. */
export function tableIdentifier(name: string): string {
  return name.split('.').map(identifier).join('.');
}

/** A list of files to read. DuckDB takes each path for a glob, even in a list. */
export function fileList(paths: readonly string[]): string {
  return literals(paths.map(escapeGlob));
}

export function escapeGlob(path: string): string {
  return path.replace(/[[*?]/g, '[$&]');
}
