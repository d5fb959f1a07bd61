// The addresses in Markdown and HTML. Renderers differ, so whatever one of them could show is listed.
import { decodeHTMLStrict } from 'entities/decode';
import { walkTags } from './html-tokens.js';

export interface TextLink {
  readonly url: URL;
  /** It is requested without a click, as an image, a frame or a style sheet is. */
  readonly isEmbedded: boolean;
  /** It seems to stand in a code block or span, where it would not be rendered. */
  readonly isInCode: boolean;
  readonly start: number;
  readonly end: number;
}

type Add = (address: string, isEmbedded: boolean, start: number, end: number) => void;

const HAS_HOST = /^[\0- ]*(?:(?:https?|ftp|wss?):|[/\\]{2})/i;
const BRACKETS = /\\.|!?\[|\]/gs;
/** Some renderers let an address hold spaces. */
const INLINE_ADDRESS = /\(\s*(?:<([^<>\n]*)>|((?:[^()\n\\]+|\\.|\([^()\n]*\))*))/y;
const DEFINED_ADDRESS = /:[\s>]{0,200}(?:<([^<>\n]*)>|(\S+))/y;
/** A definition may stand in a quotation or a list. */
const LINE_START = /(?:^|[\r\n])[ \t>*+.)\d-]{0,40}\[$/;
const MAX_INDENT_CHARS = 40;
const TITLE = /\s["'(]/;
const BARE_ADDRESS = /(?:\bhttps?:\/\/|(?<![\w./@-])www\.)[^\s<>"`。，、）]+/gi;
const CSS_ADDRESS = /(?:\burl\(|@import) {0,8}["']?([^\s"'()]+)/gi;
const EMBEDDING_ATTRIBUTE = /^(?:src|srcset|imagesrcset|poster|data|background|(?:xlink:)?href)$/;
const FENCE = /^[ \t]{0,16}(`{3,16}|~{3,16})([^\n]*)/gm;
const CODE_SPAN = /(?<![`\\])(`{1,2})[^`\n]+\1(?!`)/g;
const MAX_LABEL_CHARS = 999;

const unescaped = (address: string): string => decodeHTMLStrict(address.replace(/\\([!-/:-@[-`{-~])/g, '$1'));
const labelOf = (text: string, start: number, end: number): string =>
  end - start > MAX_LABEL_CHARS ? '' : text.slice(start, end).trim().replace(/\s+/g, ' ').toLowerCase();

function readMarkdown(text: string, add: Add): void {
  const opened: { start: number; isImage: boolean }[] = [];
  const imageLabels = new Set<string>();
  const definitions: [label: string, address: string, start: number, end: number][] = [];
  let imageEnd = -1;
  let lastStart = -1;
  for (const { 0: mark, index } of text.matchAll(BRACKETS)) {
    if (mark === '[' || mark === '![') {
      lastStart = index + mark.length;
      // The label of `![text][label]` belongs to the image.
      opened.push({ start: lastStart, isImage: mark === '![' || index === imageEnd });
    }
    if (mark !== ']') continue;
    const { start, isImage } = opened.pop() ?? { start: index, isImage: false };
    const label = start === lastStart ? labelOf(text, start, index) : '';
    if (isImage) {
      imageLabels.add(label);
      imageEnd = index + 1;
    }
    const isInline = text[index + 1] === '(';
    if (!isInline && !(label && LINE_START.test(text.slice(Math.max(0, start - MAX_INDENT_CHARS), start)))) continue;
    const pattern = isInline ? INLINE_ADDRESS : DEFINED_ADDRESS;
    pattern.lastIndex = index + 1;
    const match = pattern.exec(text);
    if (!match) continue;
    const address = unescaped(match[1] ?? match[2]?.split(TITLE, 1)[0] ?? '');
    if (isInline) add(address, isImage, index + 2, pattern.lastIndex);
    else definitions.push([label, address, index + 2, pattern.lastIndex]);
  }
  for (const [label, address, start, end] of definitions) add(address, imageLabels.has(label), start, end);
}

function readHtml(text: string, add: Add): void {
  walkTags(text, (tag) => {
    if (tag.kind !== 'open') return;
    for (const { name, value } of tag.attributes) {
      const addresses = name.endsWith('srcset') ? value.split(/\s+,?|,\s+/) : [value];
      if (/^(?:a|area|form|button)$/.test(tag.name) && /href|action|ping/.test(name))
        add(value, false, tag.start, tag.end);
      else if (EMBEDDING_ATTRIBUTE.test(name)) for (const address of addresses) add(address, true, tag.start, tag.end);
      else if (name === 'content' && /^\d+ ?; ?url=/i.test(value))
        add(value.slice(value.indexOf('=') + 1), true, tag.start, tag.end);
    }
  });
  for (const { 0: whole, 1: address = '', index } of text.matchAll(CSS_ADDRESS))
    add(address, true, index, index + whole.length);
}

/** An address in running text, without the punctuation and brackets around it. */
function trimBare(address: string): string {
  let depth = 0;
  let end = 0;
  for (; end < address.length; end++) {
    if ('(['.includes(address.charAt(end))) depth++;
    else if (')]'.includes(address.charAt(end)) && --depth < 0) break;
  }
  while (".,:;!?*_~'\\|".includes(address.charAt(end - 1)) && end > 0) end--;
  return address.slice(0, end);
}

function markCode(text: string): Uint8Array {
  const isCode = new Uint8Array(text.length);
  let open: { fence: string; index: number } | undefined;
  for (const { 1: fence = '', 2: rest = '', index } of text.matchAll(FENCE)) {
    if (!open) open = rest.includes('`') ? undefined : { fence, index };
    else if (fence.startsWith(open.fence) && rest.trim() === '') {
      isCode.fill(1, open.index, index);
      open = undefined;
    }
  }
  for (const { 0: span, index } of text.matchAll(CODE_SPAN)) isCode.fill(1, index, index + span.length);
  return isCode;
}

/** Undefined for a relative address, and for a scheme that reaches no server. */
export function webAddress(address: string): URL | undefined {
  const whole = address.replace(/[\t\r\n]/g, '');
  if (!HAS_HOST.test(whole)) return undefined;
  const absolute = whole.replace(/^[\0- ]*(?=[/\\])/, 'https:');
  return URL.canParse(absolute) ? new URL(absolute) : undefined;
}

/** The images and links of a text that lead to a host: inline, by reference, in HTML or CSS, or written out. */
export function findLinks(text: string): TextLink[] {
  const links: TextLink[] = [];
  const isCode = markCode(text);
  const isListed = new Uint8Array(text.length);
  const add: Add = (address, isEmbedded, start, end) => {
    const url = webAddress(address);
    if (!url) return;
    links.push({ url, isEmbedded, isInCode: isCode[start] === 1, start, end });
    // Only the first address here is this one. Any other may be rendered if the markup is not.
    const first = isListed[start] ? -1 : text.slice(start, end).search(/https?:\/\//i);
    if (first >= 0) isListed[start + first] = 1;
    isListed[start] = 1;
  };
  readMarkdown(text, add);
  readHtml(text, add);
  for (const { 0: match, index } of text.matchAll(BARE_ADDRESS)) {
    if (isListed[index]) continue;
    const address = trimBare(match);
    add(unescaped(address.replace(/^www\./i, 'http://$&')), false, index, index + address.length);
  }
  return links;
}
