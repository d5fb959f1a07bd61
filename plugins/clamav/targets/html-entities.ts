// Character references, as ClamAV's normaliser writes them out.
import { decodeHTMLStrict } from 'entities';
import { isDigit, isLetter, lower } from './ascii.js';
import type { ByteSink } from './byte-sink.js';
import { END, type HtmlInput } from './html-input.js';

const SEMICOLON = 0x3b;
const MAX_NAME_CHARS = 1024;
const NAME_MARKS = new Set(Buffer.from('-_:.'));
/** Full stops of East Asian scripts, which browsers accept in a host name. */
const FULL_STOPS = new Set([0x3002, 0xff0e, 0xfe52]);
/** Names that HTML5 gave to Latin-1 characters, and ClamAV does not know. */
const NEWER_NAMES = new Set(
  `AMP COPY GT LT QUOT REG Cedilla CenterDot centerdot circledR DiacriticalAcute DiacriticalGrave div DoubleDot Hat lbrace
  lbrack midast NewLine NonBreakingSpace PlusMinus pm rbrace rbrack strns Tab UnderBar vert VerticalLine`.split(/\s+/),
);
/** Where HTML 4 and HTML5 differ. */
const OLDER_CODES = new Map([
  ['lang', 0x2329],
  ['rang', 0x232a],
]);

const isNameByte = (byte: number): boolean => isLetter(byte) || isDigit(byte) || NAME_MARKS.has(byte);

function spell(code: number): string {
  if (code < 0xff) return code === 0 ? '' : String.fromCharCode(code);
  return FULL_STOPS.has(code) ? '.' : `&#x${code.toString(16).padStart(4, '0')};`;
}

function decodeName(name: string): string | undefined {
  if (NEWER_NAMES.has(name)) return undefined;
  const decoded = decodeHTMLStrict(`&${name};`);
  return decoded.length === 1 ? spell(OLDER_CODES.get(name) ?? decoded.charCodeAt(0)) : undefined;
}

function copyNumeric(input: HtmlInput, output: ByteSink, value?: ByteSink): void {
  let code = 0;
  let base = 10;
  for (input.at++; ; input.at++) {
    const byte = lower(input.peek());
    if (byte === END) return;
    const digit = isDigit(byte) ? byte - 0x30 : isLetter(byte) ? byte - 0x57 : base;
    if (code === 0 && byte === 0x78) base = 16;
    else if (digit >= base) break;
    // Only the low 16 bits are used, and whether there are others.
    else code = code * base + digit > 0xffff ? ((code * base + digit) & 0xffff) | 0x10000 : code * base + digit;
  }
  if (input.peek() !== SEMICOLON) {
    output.add(code & 0xff);
    return;
  }
  input.at++;
  value?.add(code & 0xff);
  if (code < 0x80) output.add(lower(code));
  else output.addText(spell(code & 0xffff));
}

/** Reads what follows an ampersand. `value` collects the attribute that it stands in. */
export function copyReference(input: HtmlInput, output: ByteSink, value?: ByteSink): void {
  if (input.peek() === 0x23) {
    copyNumeric(input, output, value);
    return;
  }
  let name = '';
  for (let byte = input.peek(); isNameByte(byte); byte = input.peek()) {
    name += String.fromCharCode(byte);
    input.at++;
    if (name.length > MAX_NAME_CHARS) break;
  }
  const isClosed = input.peek() === SEMICOLON;
  if (isClosed) input.at++;
  const text = (isClosed && decodeName(name)) || `&${name.toLowerCase()}${isClosed ? ';' : ''}`;
  output.addText(text);
  value?.addText(text);
}
