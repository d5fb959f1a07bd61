import type { Content } from '../content.js';
import { decodeEntities } from './entities.js';
import { endOfTag, readAttributes } from './xml-tokens.js';

export interface PageScript {
  readonly language: 'javascript' | 'vbscript';
  readonly source: string;
}

export interface DataUri {
  /** In lower case; empty when the URI states none. */
  readonly mediaType: string;
  /** The name under which a link offers to save it. */
  readonly downloadName: string | undefined;
  readonly bytes: Buffer;
}

/** The active parts of an HTML, SVG or XML file. */
export interface Page {
  /** Script blocks, event handlers and `javascript:` addresses. */
  readonly scripts: readonly PageScript[];
  readonly dataUris: readonly DataUri[];
}

/** Most pages need only their script blocks found, which is far cheaper than reading every tag. */
const TAG_OF_INTEREST = /<(?:[\w-]{1,32}:)?script(?=[\s>/])/gi;
const ANY_TAG = /<[a-z][^\s>/]*/gi;
const ACTIVE_ATTRIBUTE =
  /[\s"'/]on[a-z]{3,24}\s*=|script:|data:|srcdoc|=\s{0,8}["']?[\w\s]{0,12}&(?:#|Tab|NewLine|colon)/i;
const END_OF_SCRIPT = /<\/(?:[\w-]{1,32}:)?script[\s>/]/gi;
const DATA_URI = /data:([\w.+-]{1,64}\/[\w.+-]{1,128})?((?:;[\w =.+-]{1,64}){0,8}),/gi;
const BASE64_RUN = /[\w+/=%-]*/y;
const DATA_BLOCK_TYPE = /json|template|html|importmap|speculationrules|math|tex\b|plain|shader|formcalc/i;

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

class PageReader implements Page {
  readonly scripts: PageScript[] = [];
  readonly dataUris: DataUri[] = [];
  readonly #markup: string;
  readonly #isXml: boolean;

  constructor(markup: string, isXml: boolean) {
    this.#markup = markup;
    this.#isXml = isXml;
    const hasActiveAttributes = ACTIVE_ATTRIBUTE.test(markup);
    // Comments are not skipped: old browsers run conditional ones, and parsers disagree on where a comment ends.
    const tags = new RegExp(hasActiveAttributes ? ANY_TAG : TAG_OF_INTEREST);
    let textStart = 0;
    for (let tag = tags.exec(markup); tag; tag = tags.exec(markup)) {
      if (hasActiveAttributes) this.#findDataUris(markup.slice(textStart, tag.index));
      const end = endOfTag(markup, tags.lastIndex);
      const attributes = markup.slice(tags.lastIndex, end);
      if (hasActiveAttributes && ACTIVE_ATTRIBUTE.test(attributes)) this.#readTag(readAttributes(attributes));
      textStart = end + 1;
      const isScript = /[<:]script$/i.test(tag[0]) && !(isXml && attributes.endsWith('/'));
      tags.lastIndex = isScript ? this.#readScript(readAttributes(attributes), end + 1) : end + 1;
    }
    if (hasActiveAttributes) this.#findDataUris(markup.slice(textStart));
  }

  /** Returns where the block ends. */
  #readScript(attributes: Map<string, string>, start: number): number {
    END_OF_SCRIPT.lastIndex = start;
    const end = END_OF_SCRIPT.exec(this.#markup)?.index ?? this.#markup.length;
    // The first of these decides, so a second cannot pass a script off as data.
    const kinds = ['type', 'language', 'contenttype'].map((name) => attributes.get(name));
    const kind = kinds.find((value) => value !== undefined) ?? '';
    const written = this.#markup.slice(start, end);
    const isEscaped = this.#isXml && !written.includes('<![CDATA[');
    const source = isEscaped ? decodeEntities(written) : written.replace(/<!\[CDATA\[|\]\]>(?=\s*$)/g, '');
    if (!DATA_BLOCK_TYPE.test(kind) || (!this.#isXml && kinds[0] === undefined))
      this.#addScript(source, /vbs/i.test(kinds.join()) ? 'vbscript' : 'javascript');
    return end;
  }

  #addScript(source: string, language: PageScript['language'] = 'javascript'): void {
    if (source.trim() !== '') this.scripts.push({ language, source });
  }

  #readTag(attributes: Map<string, string>): void {
    for (const [name, value] of attributes) {
      // Browsers drop tabs and line breaks from an address.
      const address = value.trim().replace(/[\t\r\n]/g, '');
      DATA_URI.lastIndex = 0;
      const data = /^data:/i.test(address) ? DATA_URI.exec(address) : null;
      const scheme = /^(java|vb)script:/i.exec(address);
      if (name.startsWith('on')) this.#addScript(value);
      else if (scheme) {
        const source = decodePercents(address.slice(scheme[0].length)).toString();
        this.#addScript(source, scheme[1]?.toLowerCase() === 'vb' ? 'vbscript' : 'javascript');
      } else if (data?.index === 0) this.#addData(data, address.slice(data[0].length), attributes.get('download'));
      else if (name === 'srcdoc')
        this.dataUris.push({ mediaType: 'text/html', downloadName: undefined, bytes: Buffer.from(value) });
      else this.#findDataUris(value);
    }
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
    if (bytes.length > 0) this.dataUris.push({ mediaType: mediaType.toLowerCase(), downloadName, bytes });
  }
}

export function parsePage(content: Content): Page {
  const { scripts, dataUris } = new PageReader(content.text, content.type.id !== 'html');
  return { scripts, dataUris };
}
