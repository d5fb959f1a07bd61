import querystring from 'node:querystring';
import { createContent, detectType, type Page, parsePage } from 'sallyport/formats';
import { type Child, defineEngine, type Item, type ScanContext, type ScanEnd } from 'sallyport/plugin';
import { type DataUri, type EncodedFile, findEncodedFiles, foldStrings } from '#formats';
import { RULES, savesBuiltFile } from './rules.js';

const EXTENSIONS = { javascript: 'js', vbscript: 'vbs' };
/** Pictures and fonts past this many are scanned joined, so that a gallery does not spend the scan's member budget. */
const MAX_SINGLE_PICTURES = 64;
const BASE64_LITERAL = /(?<=["'`])[A-Za-z\d+/]{64}[A-Za-z\d+/]*/g;
/** Of the quotes, `encodeURIComponent` leaves the single one as it is. */
const ESCAPED_LITERAL = /(?<=")[\w%@*+./!~'()-]{64}[\w%@*+./!~'()-]*|(?<=['`])[\w%@*+./!~()-]{64}[\w%@*+./!~()-]*/g;
const WRITES_PAGE = /\bwrite(?:ln)?\b|(?:inner|outer|insertAdjacent)HTML|srcdoc|DOMParser/;
const ACTIVE_TAG = /<(?:form|input|script|iframe)[\s>/]/i;

const isPicture = (bytes: Buffer): boolean => {
  const { id, family, isText } = detectType(bytes);
  return !isText && (family === 'image' || id === 'font');
};

function nameOf({ mediaType, downloadName }: DataUri, index: number): string {
  const extension = /script$/.test(mediaType) ? '.js' : mediaType === 'text/html' ? '.html' : '';
  return downloadName || `data-${index + 1}${extension}`;
}

/** What a page that saves a file decodes. Programs, archives and documents are left to the script's own scan. */
function* savedData(code: string): Generator<Child> {
  if (!code.includes('atob') || !savesBuiltFile(code)) return;
  let count = 0;
  for (const literal of new Set(code.match(BASE64_LITERAL))) {
    if (findEncodedFiles(literal).next().done)
      yield { name: `saved-${++count}`, content: Buffer.from(literal, 'base64'), origin: 'decoded' };
  }
}

/** The pages that a script decodes and shows, so that their forms and scripts are seen. */
function* writtenPages(code: string): Generator<Child> {
  if (!WRITES_PAGE.test(code)) return;
  const inBase64 = code.includes('atob') ? code.match(BASE64_LITERAL) : [];
  const escaped = /unescape|decodeURI/.test(code) ? code.match(ESCAPED_LITERAL) : [];
  const pages = [
    ...Array.from(new Set(inBase64), (literal) => Buffer.from(literal, 'base64').toString()),
    ...Array.from(new Set(escaped), (literal) => (literal.includes('%') ? literal : '')),
  ].map((text) => querystring.unescape(text));
  for (const [index, content] of pages.filter((text) => ACTIVE_TAG.test(text)).entries())
    yield { name: `written-${index + 1}.html`, content, type: 'html', origin: 'decoded' };
}

const digestOf = (bytes: Buffer): string => createContent(bytes).hash('sha256');

/** The files that a page keeps in an element, such as a hidden field, for a script to decode. */
function filesInElements({ text }: Item, code: string, inScripts: readonly EncodedFile[]): EncodedFile[] {
  if (!code.includes('atob') && !savesBuiltFile(code)) return [];
  const known = new Set(inScripts.map(({ bytes }) => digestOf(bytes)));
  const isInDataUri = (offset: number): boolean => text.endsWith('base64,', offset);
  return [...findEncodedFiles(text)].filter(({ bytes, offset }) => !isInDataUri(offset) && !known.has(digestOf(bytes)));
}

function* childrenOf(page: Page, code: string, inElements: readonly EncodedFile[]): Generator<Child> {
  // The scripts of a page share their variables, so those of one language are scanned as one.
  for (const [language, extension] of Object.entries(EXTENSIONS)) {
    const sources = new Set(
      page.scripts.filter((script) => script.language === language).map((script) => script.source),
    );
    if (sources.size > 0)
      yield { name: `scripts.${extension}`, content: [...sources].join('\n'), role: 'code', type: language };
  }
  yield* savedData(code);
  yield* writtenPages(code);
  for (const [index, { bytes }] of inElements.entries())
    yield { name: `encoded-${index + 1}`, content: bytes, origin: 'decoded' };
  const seen = new Set<string>();
  const pictures: Buffer[] = [];
  for (const [index, uri] of page.dataUris.entries()) {
    if (seen.size === seen.add([digestOf(uri.bytes), uri.downloadName, uri.mediaType, uri.charset].join()).size)
      continue;
    if (seen.size > MAX_SINGLE_PICTURES && isPicture(uri.bytes)) pictures.push(uri.bytes);
    else yield { name: nameOf(uri, index), content: uri.bytes, type: uri.mediaType, charset: uri.charset };
  }
  if (pictures.length > 0) yield { name: 'pictures', content: pictures };
}

function applyRules(item: Item, page: Page, code: string, encoded: readonly EncodedFile[], context: ScanContext): void {
  const files = [
    ...page.dataUris.map((uri) => ({
      family: detectType(uri.bytes).family,
      name: uri.downloadName ?? '',
      inScript: false,
    })),
    ...encoded.map((file) => ({ family: file.type.family, name: '', inScript: true })),
  ];
  for (const { id, description, severity, evidence, matches } of RULES) {
    if (!matches({ type: item.type.id, code, files })) continue;
    context.report({ rule: id, description, severity, evidence, category: 'malware', basis: 'heuristic' });
  }
}

function accepts(item: Item): boolean {
  const { id } = item.type;
  if (id === 'html' || id === 'svg') return true;
  // Scriptlets, Windows script files, style sheets and PDF forms are XML with scripts.
  return id === 'xml' && /[<:]script[\s>/]|<!ENTITY|\/2000\/svg|\/1999\/xhtml/i.test(item.text);
}

export default defineEngine({
  contract: 1,
  name: 'markup',
  version: '1.0.0',
  description: 'Takes scripts and data: URIs out of HTML, SVG and XML, and finds HTML smuggling.',
  technique: 'static',

  accepts,

  async scan(item, context): Promise<ScanEnd> {
    const page = item.parse(parsePage);
    if (!page.isWhole) context.incomplete('its elements are nested too deeply to read');
    if (page.scripts.length === 0 && page.dataUris.length === 0)
      return item.type.id === 'xml' ? 'not-applicable' : undefined;
    const code = foldStrings(page.scripts.map((script) => script.source).join('\n'), 'javascript');
    const inScripts = [...findEncodedFiles(code)];
    const inElements = filesInElements(item, code, inScripts);
    applyRules(item, page, code, [...inScripts, ...inElements], context);
    for (const child of childrenOf(page, code, inElements)) {
      if (!(await context.child(child))) break;
    }
  },
});
