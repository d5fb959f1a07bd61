import { decodeXML } from 'entities/decode';
import type { Content } from '../content.js';
import { lastActiveOffset } from './active-range.js';
import { walkHtml } from './html-tokens.js';
import { listAttributes, walkXml } from './xml-tokens.js';

export interface PageScript {
  readonly language: 'javascript' | 'vbscript';
  readonly source: string;
}

export interface DataUri {
  /** In lower case; empty when the URI states none. */
  readonly mediaType: string;
  readonly charset: string | undefined;
  /** The name under which a link offers to save it. */
  readonly downloadName: string | undefined;
  readonly bytes: Buffer;
}

/** The active parts of an HTML, SVG or XML file. */
export interface Page {
  /** Script blocks, event handlers and `javascript:` addresses. */
  readonly scripts: readonly PageScript[];
  readonly dataUris: readonly DataUri[];
  /** False when its elements nest too deeply to read it to its end. */
  readonly isWhole: boolean;
}

type Attributes = readonly { readonly name: string; readonly value: string }[];

const SCRIPT_ELEMENT = /(?:^|:)script$/i;
const SCRIPT_TAG = /<(?:[\w.-]{1,64}:)?script[\s>/]/i;
const SCRIPT_TAGS = new RegExp(SCRIPT_TAG, 'gi');
const ENTITY_VALUE = /<!ENTITY\s[^"'<>]{1,256}(?:"([^"]*)|'([^']*))/g;
const CDATA_MARKS = /<!\[CDATA\[|\]\]>(?=\s*$)/g;
const DATA_URI = /data:([\w.+-]{1,64}\/[\w.+-]{1,128})?((?:;[\w =.+-]{1,64}){0,8}),/gi;
const BASE64_RUN = /[\w+/=%-]*/y;
const DATA_BLOCK_TYPE = /json|template|html|importmap|speculationrules|math|tex\b|plain|shader/i;

function decodePercents(text: string): Buffer {
  const bytes = Buffer.from(text).toString('latin1');
  return Buffer.from(
    bytes.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

function decodeData(parameters: string, data: string): Buffer {
  if (!/;\s*base64\s*$/i.test(parameters)) return decodePercents(data);
  return Buffer.from(data.includes('%') ? decodePercents(data).toString('latin1') : data, 'base64');
}

/** Undefined for a block of data. Only `type` itself makes it one: a browser heeds no `x:type`. */
function languageOf(attributes: Attributes): PageScript['language'] | undefined {
  const type = attributes.find(({ name }) => name === 'type')?.value ?? '';
  if (DATA_BLOCK_TYPE.test(type) && !/script/i.test(type)) return undefined;
  const isBasic = attributes.some(({ name, value }) => /^(?:type|language)$/i.test(name) && /vbs/i.test(value));
  return isBasic ? 'vbscript' : 'javascript';
}

/** Gathers a page's active parts from its tokens, whichever tokeniser they come from. */
class PageReader {
  readonly scripts = new Map<string, PageScript>();
  readonly dataUris: DataUri[] = [];
  isWhole = true;
  #script: { language: PageScript['language'] | undefined; depth: number } | undefined;
  #text = '';
  #isInInert = false;
  readonly #lastActiveOffset: typeof lastActiveOffset;

  constructor(findLastActive: typeof lastActiveOffset) {
    this.#lastActiveOffset = findLastActive;
  }

  readHtml(markup: string): void {
    const last = this.#lastActiveOffset(markup);
    if (last < 0) return;
    const blocks = this.#tokenise(markup, (offset) => offset > last);
    // What a browser takes for a comment, a value or text may be a script to an old one, or once a feed is rendered.
    let next = 0;
    for (let from = 0; !this.#isInInert && this.isWhole; ) {
      SCRIPT_TAGS.lastIndex = from;
      const start = SCRIPT_TAGS.exec(markup)?.index;
      if (start === undefined) return;
      while ((blocks[next]?.end ?? Infinity) < start) next++;
      const block = blocks[next];
      const isRead = block !== undefined && markup.indexOf('>', start) >= block.start;
      from = isRead ? block.end : start + this.#readStrayScript(markup.slice(start));
    }
  }

  /** Returns how far it has read, so that no text is read a third time. */
  #readStrayScript(markup: string): number {
    let end = markup.length;
    this.#tokenise(markup, (offset) => {
      end = offset;
      return true;
    });
    return end;
  }

  /** Returns where the script blocks lie, from the end of the start tag to that of the end tag. */
  #tokenise(markup: string, isPastLast: (offset: number) => boolean): { start: number; end: number }[] {
    const blocks: { start: number; end: number }[] = [];
    const isWhole = walkHtml(markup, {
      open: (name, attributes, isEmpty, end) => {
        if (!this.#script && SCRIPT_ELEMENT.test(name)) blocks.push({ start: end, end: isEmpty ? end : markup.length });
        this.open(name, attributes, isEmpty);
      },
      close: (name, end) => {
        const block = this.#script && blocks.at(-1);
        this.close(name);
        if (block && !this.#script) block.end = end;
      },
      text: (text) => this.text(text),
      inert: (inner) => this.inert(inner),
      hasSeenEnough: (offset) => !this.#script && isPastLast(offset),
    });
    this.isWhole &&= isWhole;
    this.#endText();
    return blocks;
  }

  readXml(markup: string): void {
    const last = this.#lastActiveOffset(markup);
    if (last < 0) return;
    walkXml(markup, {
      hasSeenEnough: (offset) => offset > last && !this.#script,
      open: (name, written) => this.open(name, listAttributes(written), false),
      close: (name) => this.close(name),
      text: (text) => this.text(text),
    });
    this.#endText();
  }

  open(name: string, attributes: Attributes, isEmpty: boolean): void {
    // In SVG and XML a script may hold elements, even scripts, and goes on after them.
    if (!this.#script) this.#endText();
    if (SCRIPT_ELEMENT.test(name) && !isEmpty) {
      const { language, depth = 0 } = this.#script ?? {};
      this.#script = { language: language ?? languageOf(attributes), depth: depth + 1 };
    }
    for (const attribute of attributes) this.#readAttribute(attribute, attributes);
  }

  close(name: string): void {
    if (!this.#script || (SCRIPT_ELEMENT.test(name) && --this.#script.depth === 0)) this.#endText();
  }

  text(text: string): void {
    this.#text += text;
  }

  /** Old browsers run conditional comments, and a mail program or a sanitiser may take a title for markup. */
  inert(markup: string): void {
    if (this.#isInInert || !/<[a-z]/i.test(markup)) {
      this.#findDataUris(markup);
      return;
    }
    const [script, text] = [this.#script, this.#text];
    [this.#script, this.#text] = [undefined, ''];
    this.#isInInert = true;
    this.readHtml(markup);
    this.#isInInert = false;
    [this.#script, this.#text] = [script, text];
  }

  #endText(): void {
    if (this.#script?.language) this.#addScript(this.#text.replace(CDATA_MARKS, ''), this.#script.language);
    if (this.#text !== '') this.#findDataUris(this.#text);
    this.#script = undefined;
    this.#text = '';
  }

  #addScript(source: string, language: PageScript['language'] = 'javascript'): void {
    // The two tokenisers differ on line ends.
    const key = `${language} ${source.replaceAll('\r\n', '\n').trim()}`;
    if (source.trim() !== '' && !this.scripts.has(key)) this.scripts.set(key, { language, source });
  }

  #readAttribute({ name, value }: Attributes[number], siblings: Attributes): void {
    const isHandler = /^(?:[^:]*:)?on[a-z]{3,32}$/i.test(name) && !name.startsWith('xmlns:');
    if (isHandler) this.#addScript(value);
    else if (name === 'srcdoc') {
      const bytes = Buffer.from(value);
      this.dataUris.push({ mediaType: 'text/html', charset: undefined, downloadName: undefined, bytes });
    } else if (value.includes(':')) this.#readAddress(value, siblings);
  }

  #readAddress(value: string, siblings: Attributes): void {
    // Browsers drop tabs and line breaks from an address, and control characters before it.
    const address = value.replace(/^[\0- ]+|[\t\r\n]/g, '').trimEnd();
    DATA_URI.lastIndex = 0;
    const data = /^data:/i.test(address) ? DATA_URI.exec(address) : null;
    const scheme = /^(java|vb)script:/i.exec(address);
    if (scheme) {
      const source = decodePercents(address.slice(scheme[0].length)).toString();
      this.#addScript(source, scheme[1]?.toLowerCase() === 'vb' ? 'vbscript' : 'javascript');
    } else if (data?.index === 0) {
      this.#addData(data, address.slice(data[0].length), siblings.find(({ name }) => name === 'download')?.value);
    } else this.#findDataUris(value);
  }

  /** In styles, scripts and text, only a base64 URI shows where it ends. */
  #findDataUris(text: string): void {
    DATA_URI.lastIndex = 0;
    for (let header = DATA_URI.exec(text); header; header = DATA_URI.exec(text)) {
      if (!/base64$/i.test(header[2] as string)) continue;
      BASE64_RUN.lastIndex = DATA_URI.lastIndex;
      this.#addData(header, BASE64_RUN.exec(text)?.[0] ?? '', undefined);
    }
  }

  #addData([, mediaType = '', parameters = '']: RegExpExecArray, data: string, downloadName: string | undefined): void {
    const bytes = decodeData(parameters, data);
    const charset = /;\s{0,8}charset=([\w.+-]+)/i.exec(parameters)?.[1];
    if (bytes.length > 0) this.dataUris.push({ mediaType: mediaType.toLowerCase(), charset, downloadName, bytes });
  }
}

/** Whether a page is HTML or XML depends on how it is served, so one with scripts that may be either is read as both. */
export function readPage({ type, text }: Content, findLastActive: typeof lastActiveOffset): Page {
  const reader = new PageReader(findLastActive);
  const isXml = type.id === 'xml' || type.id === 'svg';
  const isEither = (isXml || text.includes('xmlns')) && SCRIPT_TAG.test(text);
  if (!isXml || isEither) reader.readHtml(text);
  if (isXml || isEither) reader.readXml(text);
  // An entity's value is markup once its character references are undone.
  for (const [, double, single] of isXml ? text.matchAll(ENTITY_VALUE) : [])
    reader.readHtml(decodeXML(double ?? single ?? ''));
  return { scripts: [...reader.scripts.values()], dataUris: reader.dataUris, isWhole: reader.isWhole };
}

export const parsePage = (content: Content): Page => readPage(content, lastActiveOffset);
