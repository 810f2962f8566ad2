/** JSON records for a caller that parses them itself. */
import { readText } from '../../files/read.js';
import { readDocuments, type Document } from './documents.js';

/**
 * The text and line of each record in a file of JSON or JSON Lines, in batches. The file may be
 * gzipped, and in any encoding that a byte-order mark names.
 */
export function readJsonTexts(location: string, path = location): AsyncGenerator<Document[]> {
  return readDocuments(readText({ path, location }), path);
}
