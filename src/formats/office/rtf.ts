// RTF is text in nested `{groups}`, with `\controlwords`. The first word of a group may send its content somewhere
// other than the page: to an embedded object (as hexadecimal digits), a field's instruction or a picture.
import { decodeText } from '../encoding.js';
import { decodeHexDigits } from '../pdf/lexer.js';
import { readOle1Object } from './embedded-object.js';
import { readField } from './fields.js';
import { OfficeFacts } from './office-document.js';

type Kind = 'text' | 'ignored' | 'object' | 'field' | 'template';

interface Destination {
  readonly kind: Kind;
  readonly pieces: string[];
  /** The depth of the group whose end closes it. */
  readonly depth: number;
}

const IGNORED =
  'fonttbl colortbl stylesheet pict themedata colorschememapping latentstyles datastore listtable listoverridetable ' +
  'rsidtbl xmlnstbl datafield fontfile blipuid panose objclass sn bkmkstart bkmkend generator pntext passwordhash';
const DESTINATIONS = new Map<string, Kind>([
  ...IGNORED.split(' ').map((word): [string, Kind] => [word, 'ignored']),
  ['objdata', 'object'],
  ['fldinst', 'field'],
  ['template', 'template'],
]);
const CHARACTERS = new Map(
  Object.entries({
    par: '\n',
    line: '\n',
    row: '\n',
    sect: '\n',
    page: '\n',
    pard: ' ',
    cell: '\t',
    tab: '\t',
    lquote: '‘',
    rquote: '’',
    ldblquote: '“',
    rdblquote: '”',
    endash: '–',
    emdash: '—',
    '\n': '\n',
    '\r': '\n',
    '~': ' ',
    _: '-',
    '\\': '\\',
    '{': '{',
    '}': '}',
  }),
);
const CHARSETS = new Map([
  [932, 'shift_jis'],
  [936, 'gbk'],
  [949, 'euc-kr'],
  [950, 'big5'],
]);
const TOKEN = /\\([a-zA-Z]{1,254})(-?\d{1,254})? ?|((?:\\'[^\\{}]{2}){1,1024})|\\(.)|([{}])|([^\\{}]+)/gs;
const MAX_OPEN_DESTINATIONS = 1024;

class RtfReader {
  readonly facts = new OfficeFacts();
  readonly #page: Destination = { kind: 'text', pieces: [], depth: Number.NEGATIVE_INFINITY };
  readonly #open: Destination[] = [this.#page];
  #depth = 0;
  #objects = 0;
  #charset = 'windows-1252';
  /** A `\u` character is followed by stand-ins for readers that do not know it. */
  #standIns = 1;
  #standInsLeft = 0;
  #afterStar = false;

  constructor(rtf: string) {
    const tokens = new RegExp(TOKEN);
    for (let token = tokens.exec(rtf); token; token = tokens.exec(rtf)) {
      const [, word, number, escapes, symbol, brace, text] = token;
      if (word === 'bin') {
        const start = tokens.lastIndex;
        tokens.lastIndex = Math.min(rtf.length, start + Math.max(0, Number(number ?? 0)));
        if (this.#current.kind === 'object')
          this.#add(Buffer.from(rtf.slice(start, tokens.lastIndex), 'latin1').toString('hex'));
      } else if (word) this.#controlWord(word, Number(number ?? 0));
      else if (brace) this.#brace(brace);
      else if (text) this.#add(this.#isProse ? this.#withoutStandIns(text.replace(/[\r\n]/g, ''), 1) : text);
      else if (this.#isProse) this.#add(escapes ? this.#decodeEscapes(escapes) : (CHARACTERS.get(symbol ?? '') ?? ''));
      this.#afterStar = symbol === '*';
    }
    while (this.#open.length > 1) this.#close();
    this.facts.textSources.push(() => this.#page.pieces.join(''));
  }

  get #current(): Destination {
    return this.#open.at(-1) as Destination;
  }

  get #isProse(): boolean {
    return this.#current.kind !== 'object' && this.#current.kind !== 'ignored';
  }

  #add(text: string): void {
    if (text && this.#current.kind !== 'ignored') this.#current.pieces.push(text);
  }

  #withoutStandIns(written: string, unitLength: number): string {
    const skipped = Math.min(this.#standInsLeft, written.length / unitLength);
    this.#standInsLeft -= skipped;
    return written.slice(skipped * unitLength);
  }

  #decodeEscapes(escapes: string): string {
    return decodeText(Buffer.from(this.#withoutStandIns(escapes, 4).replaceAll("\\'", ''), 'hex'), this.#charset);
  }

  #brace(brace: string): void {
    this.#standInsLeft = 0;
    this.#depth += brace === '{' ? 1 : -1;
    while (this.#current.depth > this.#depth) this.#close();
  }

  #controlWord(word: string, number: number): void {
    // Word skips an unknown starred group inside object data, which can hide digits that are not part of the object.
    const kind = DESTINATIONS.get(word) ?? (this.#afterStar && this.#current.kind === 'object' ? 'ignored' : undefined);
    if (kind && this.#open.length < MAX_OPEN_DESTINATIONS) this.#open.push({ kind, pieces: [], depth: this.#depth });
    else if (kind) this.facts.problems.add('the RTF file is nested too deeply');
    else if (word === 'objupdate') this.facts.traits.add('self-updating-object');
    else if (word === 'ansicpg') this.#setCodePage(number);
    else if (word === 'uc') this.#standIns = Math.max(0, number);
    else if (this.#isProse) {
      this.#add(word === 'u' ? String.fromCharCode(number) : (CHARACTERS.get(word) ?? ''));
      this.#standInsLeft = word === 'u' ? this.#standIns : 0;
    }
  }

  #setCodePage(page: number): void {
    const charset = CHARSETS.get(page) ?? (page >= 1250 && page <= 1258 ? `windows-${page}` : undefined);
    if (charset) this.#charset = charset;
  }

  #close(): void {
    const { kind, pieces } = this.#open.pop() as Destination;
    const content = pieces.join('');
    if (kind === 'field') readField(content, this.facts);
    if (kind === 'template') this.facts.links.push({ kind, target: content.trim() });
    if (kind !== 'object') return;
    const digits = Buffer.from(content, 'latin1');
    readOle1Object(decodeHexDigits(digits, 0, digits.length), `object-${++this.#objects}`, this.facts);
  }
}

export function readRtf(bytes: Buffer): OfficeFacts {
  return new RtfReader(bytes.toString('latin1')).facts;
}
