/** Finds the parts of an .xlsx archive: its sheets, and the texts and formats that they share. */
import { posix } from 'node:path';
import { decodeXML } from 'entities/decode';
import { unzipSync } from 'fflate';
import { getFormatFromId } from 'numfmt';
import { LIMITS, overLimit } from '../../limits.js';
import { cellFormat, type CellFormat } from './cell-formats.js';
import { readSheet, type Sheet, type SheetContext } from './sheet.js';
import { TextCollector, walkXml } from './xml.js';

/** A sheet, which is unpacked only when it is read. */
export interface SheetEntry {
  readonly name: string;
  readonly read: () => Sheet;
}

interface Relationship {
  readonly id: string | undefined;
  /** The last word of its type, such as `worksheet`. */
  readonly kind: string;
  readonly part: string;
}

const isTrue = (flag: string | undefined) => flag === '1' || flag === 'true';

/** The sheets of cells in a workbook, in the order of their tabs. */
export function listSheets(bytes: Uint8Array, file: string): SheetEntry[] {
  const archive = openArchive(bytes, file);
  const main = partOf(relationshipsOf(archive, ''), 'officeDocument') ?? 'xl/workbook.xml';
  const related = relationshipsOf(archive, main);
  const tabs: { name: string; id: string | undefined }[] = [];
  const flags = { date1904: false, calculatesOnLoad: false };
  walkXml(archive.read(main), {
    open(name, attributes) {
      if (name === 'workbookPr') flags.date1904 ||= isTrue(attributes().date1904);
      if (name === 'calcPr') flags.calculatesOnLoad ||= isTrue(attributes().fullCalcOnLoad);
      if (name !== 'sheet') return;
      const { name: title = '', ...others } = attributes();
      const id = Object.entries(others).find(([key]) => key.endsWith(':id'))?.[1];
      tabs.push({ name: decodeXML(title), id });
    },
  });

  const strings = partOf(related, 'sharedStrings') ?? 'xl/sharedStrings.xml';
  const styles = partOf(related, 'styles') ?? 'xl/styles.xml';
  const context: SheetContext = {
    strings: archive.has(strings) ? readStrings(archive.read(strings)) : [],
    formats: archive.has(styles) ? readFormats(archive.read(styles), flags.date1904) : [],
    calculatesOnLoad: flags.calculatesOnLoad,
  };
  return tabs.flatMap(({ name, id }) => {
    const target = related.find((each) => each.id === id);
    if (!target) throw new Error(`the sheet ${name} is missing`);
    const read = () => readSheet(archive.read(target.part), context);
    return target.kind === 'worksheet' ? { name, read } : [];
  });
}

type Archive = ReturnType<typeof openArchive>;

/** Checks the unpacked size from the archive's directory. The names of parts ignore case. */
function openArchive(bytes: Uint8Array, file: string) {
  const names = new Map<string, string>();
  let unpacked = 0;
  unzipSync(bytes, {
    filter: ({ name, originalSize }) => {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      names.set(posix.join('/', name.replaceAll('\\', '/')).toLowerCase(), name);
      unpacked += originalSize;
      return false;
    },
  });
  if (unpacked > LIMITS.workbookBytes) throw overLimit('workbookBytes', file);
  const entryOf = (part: string) => names.get(posix.join('/', part).toLowerCase());
  return {
    has: (part: string) => entryOf(part) !== undefined,
    read(part: string): Uint8Array {
      const entry = entryOf(part);
      const [xml] = Object.values(unzipSync(bytes, { filter: ({ name }) => name === entry }));
      if (!xml) throw new Error(`it has no ${part}`);
      return xml;
    },
  };
}

/** @param part An empty name stands for the archive itself. */
function relationshipsOf(archive: Archive, part: string): Relationship[] {
  const folder = posix.dirname(part);
  const list = posix.join(folder, '_rels', `${posix.basename(part)}.rels`);
  const found: Relationship[] = [];
  if (!archive.has(list)) return found;
  walkXml(archive.read(list), {
    open(name, attributes) {
      if (name !== 'Relationship') return;
      const { Id: id, Type: type = '', Target: target = '' } = attributes();
      const path = posix.resolve('/', folder, decodeXML(target));
      found.push({ id, kind: posix.basename(type), part: path });
    },
  });
  return found;
}

const partOf = (relationships: readonly Relationship[], kind: string) =>
  relationships.find((each) => each.kind === kind)?.part;

function readStrings(xml: Uint8Array): string[] {
  const strings: string[] = [];
  const collector = new TextCollector();
  walkXml(xml, {
    open: (name) => collector.open(name),
    text: (text) => collector.add(text),
    close(name) {
      collector.close(name);
      if (name === 'si') strings.push(collector.take());
    },
  });
  return strings;
}

/** The format of each cell style. Other lists in the part have elements of the same names. */
function readFormats(xml: Uint8Array, date1904: boolean): CellFormat[] {
  const patterns = new Map<number, string>();
  const ids: number[] = [];
  let list: string | undefined;
  walkXml(xml, {
    open(name, attributes) {
      if (name === 'numFmts' || name === 'cellXfs') list = name;
      if (list === 'cellXfs' && name === 'xf') ids.push(Number(attributes().numFmtId ?? 0));
      if (list !== 'numFmts' || name !== 'numFmt') return;
      const { numFmtId, formatCode = '' } = attributes();
      patterns.set(Number(numFmtId), decodeXML(formatCode));
    },
    close(name) {
      if (name === list) list = undefined;
    },
  });
  const formats = new Map<number, CellFormat>();
  return ids.map((id) => {
    const format = formats.get(id) ?? cellFormat(patterns.get(id) ?? getFormatFromId(id), date1904);
    formats.set(id, format);
    return format;
  });
}
