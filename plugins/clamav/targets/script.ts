// The normalised JavaScript of a page: no comments, numbered variables, joined strings, and simple encodings undone.
import { byteTable, isSpace, lower, SPACE } from './ascii.js';
import { ByteSink } from './byte-sink.js';
import { isPunctuator, ScriptParser, type Token } from './script-parser.js';
import { fromHex } from './script-tokens.js';

const END_TAG = '</script>';
const PACKER_PARAMETERS = [...'packe'];
const PACKER_DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
/** How many times its own size a packed script may unpack to. */
const MAX_PACKER_RATIO = 16;

const QUOTE = 0x22;
const NORMAL = byteTable((byte) => (isSpace(byte) ? SPACE : lower(byte)));

const isName = (token: Token | undefined, text: string): boolean => token?.kind === 'name' && token.text === text;

const percentDecode = (text: string): string =>
  text.replace(/%u([\da-fA-F]{4})|%([\da-fA-F]{2})/g, (_, unit?: string, byte?: string) => fromHex(unit ?? byte ?? ''));

/** The string that `name(` is called with at `at`. */
function argumentOf(tokens: readonly Token[], at: number, name: string): string | undefined {
  if (!isName(tokens[at], name) || !isPunctuator(tokens[at + 1], '(')) return undefined;
  const argument = tokens[at + 2];
  return argument?.kind === 'string' ? argument.text : undefined;
}

function foldUnescape(tokens: readonly Token[]): Token[] {
  const folded: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const text = argumentOf(tokens, at, 'unescape');
    folded.push(text === undefined ? (tokens[at] as Token) : { kind: 'string', text: percentDecode(text) });
    if (text !== undefined) at += 3;
  }
  return folded;
}

/** The `dF` encoder adds its last digit to every other character. */
function decodeShifted(encoded: string): string {
  const text = percentDecode(encoded);
  const shift = text.charCodeAt(text.length - 1) - 0x30;
  const bytes = Buffer.from(text.slice(0, -1), 'latin1').map((byte) => byte - shift);
  return percentDecode(Buffer.from(bytes).toString('latin1'));
}

/** Dean Edwards' packer replaces each word by its place in a list. */
function unpack(packed: string, base: number, list: string): string {
  const words = list.split('|');
  let room = (packed.length + list.length) * MAX_PACKER_RATIO;
  return packed.replace(/[\da-z]+/gi, (key) => {
    let place = 0;
    for (const digit of key) place = place * base + PACKER_DIGITS.indexOf(digit);
    const word = words[place] || key;
    room -= word.length;
    return room < 0 ? key : word;
  });
}

const isPackerHeading = (tokens: readonly Token[], at: number): boolean =>
  isPunctuator(tokens[at], '(') && PACKER_PARAMETERS.every((name, index) => isName(tokens[at + 1 + index * 2], name));

const startsExpansion = (token: Token, at: number, tokens: readonly Token[]): boolean =>
  isPunctuator(token, '(') &&
  (tokens[at + 1]?.kind === 'string'
    ? isName(tokens[at - 1], 'eval') || isName(tokens[at - 1], 'dF')
    : isPackerHeading(tokens, at));

/** Puts the code in place of `eval("...")` and of a packer's arguments. It goes one level deep. */
function expand(tokens: readonly Token[], parser: ScriptParser): Token[] {
  const expanded: Token[] = [];
  const appended: Token[] = [];
  const add = (source: string, to: Token[]): void => {
    for (const token of parser.parse(source)) to.push(token);
  };
  const lastBrace = tokens.findLastIndex((token) => isPunctuator(token, '}'));
  /** How many blocks are open in a packer's function, or after it. */
  let packerBlocks: number | undefined;
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const evaluated = argumentOf(tokens, at, 'eval');
    const shifted = argumentOf(tokens, at, 'dF');
    if ((evaluated ?? shifted) !== undefined && isPunctuator(tokens[at + 3], ')')) {
      if (evaluated !== undefined) add(evaluated, expanded);
      else add(decodeShifted(shifted as string), appended);
      at += isPunctuator(tokens[at + 4], ';') ? 4 : 3;
      continue;
    }
    if (packerBlocks === undefined) {
      if (isPackerHeading(tokens, at)) packerBlocks = 0;
    } else if (isPunctuator(token, '{')) packerBlocks++;
    else if (isPunctuator(token, '}')) packerBlocks--;
    else if (packerBlocks === 0 && token.kind === 'string') {
      packerBlocks = undefined;
      const list = tokens[at + 6];
      if (list?.kind === 'string' && at + 6 < lastBrace) {
        add(unpack(token.text, Number(tokens[at + 2]?.text), list.text), expanded);
        while (!isPunctuator(tokens[at], '}')) at++;
        continue;
      }
    }
    expanded.push(token);
  }
  return expanded.concat(appended);
}

function write(tokens: readonly Token[], output: ByteSink): void {
  let followsWord = false;
  for (let index = 0; index < tokens.length; index++) {
    const { kind, text } = tokens[index] as Token;
    const bytes = output.reserve(text.length + 2);
    let { length } = output;
    const isWord = kind === 'name' || kind === 'word';
    if (isWord && followsWord) bytes[length++] = SPACE;
    followsWord = isWord;
    if (kind === 'string') bytes[length++] = QUOTE;
    for (let at = 0; at < text.length; at++) bytes[length++] = NORMAL[text.charCodeAt(at)] as number;
    if (kind === 'string') bytes[length++] = QUOTE;
    output.length = length;
  }
}

/** One line for each script. */
export function normaliseScripts(scripts: readonly Buffer[]): Buffer {
  const output = new ByteSink(scripts.reduce((sum, { length }) => sum + length, 0));
  for (const script of scripts) {
    output.addText(output.length > 0 ? '\n<script>' : '<script>');
    for (let source = script.toString('latin1'); source !== ''; ) {
      const parser = new ScriptParser();
      const { tokens, rest } = parser.parseScript(source);
      const folded = parser.hasRead('unescape') ? foldUnescape(tokens) : tokens;
      const mayExpand =
        parser.hasRead('eval') || parser.hasRead('dF') || PACKER_PARAMETERS.every((name) => parser.hasRead(name));
      const expanded = mayExpand && folded.some(startsExpansion) ? expand(folded, parser) : folded;
      parser.resolveNames();
      write(expanded, output);
      source = rest;
    }
    if (output.bytes.toString('latin1', output.length - END_TAG.length) !== END_TAG) output.addText(END_TAG);
  }
  return output.bytes;
}
