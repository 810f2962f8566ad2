/** Walks the XML of a workbook's parts. */
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { decodeXML } from 'entities/decode';
// @ts-expect-error saxen ships no types. XmlParser below has what is used of it.
import { Parser } from 'saxen';

/** An element's attributes as they are written. Text in them needs {@link decodeXML}. */
type Attributes = Readonly<Record<string, string | undefined>>;

interface XmlParser {
  on(event: 'openTag', handler: (name: string, attributes: () => Attributes) => void): void;
  on(event: 'closeTag' | 'text' | 'cdata', handler: (text: string) => void): void;
  /** Throws if the XML is not well formed. */
  parse(xml: string): void;
}

/** Elements are named without their namespace prefix, which each writer chooses for itself. */
export interface XmlVisitor {
  readonly open: (name: string, attributes: () => Attributes) => void;
  readonly close?: (name: string) => void;
  readonly text?: (text: string) => void;
}

const localName = (name: string) => name.slice(name.indexOf(':') + 1);

/** Calls the visitor for each element and text, in order. */
export function walkXml(bytes: Uint8Array, { open, close, text }: XmlVisitor): void {
  const parser = new (Parser as new () => XmlParser)();
  parser.on('openTag', (name, attributes) => open(localName(name), attributes));
  parser.on('closeTag', (name) => close?.(localName(name)));
  // saxen's own decoder spoils a reference above U+FFFF, such as that of an emoji.
  parser.on('text', (written) => text?.(written.includes('&') ? decodeXML(written) : written));
  parser.on('cdata', (written) => text?.(written));
  parser.parse(new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes));
}

/** Gathers the text of a cell, which may be in several runs. A phonetic guide is not part of it. */
export class TextCollector {
  #text = '';
  #inValue = false;
  #inPhoneticGuide = false;

  open(name: string): void {
    if (name === 'rPh') this.#inPhoneticGuide = true;
    this.#inValue = (name === 't' || name === 'v') && !this.#inPhoneticGuide;
  }

  close(name: string): void {
    if (name === 'rPh') this.#inPhoneticGuide = false;
    this.#inValue = false;
  }

  add(text: string): void {
    if (this.#inValue) this.#text += text;
  }

  /** The text since the last call, trimmed. `_x000D_` is how a workbook writes U+000D. */
  take(): string {
    const text = this.#text;
    this.#text = '';
    if (!text.includes('_x')) return text.trim();
    const unescape = (_: string, hex: string) => String.fromCharCode(parseInt(hex, 16));
    return text.replace(/_x([\dA-Fa-f]{4})_/g, unescape).trim();
  }
}
