export type TokenKind = 'word' | 'pattern' | 'number' | 'string' | 'regex' | 'hex' | 'symbol' | 'broken';

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export const KEYWORDS: ReadonlySet<string> = new Set(
  `all and any ascii at base64 base64wide condition contains defined endswith entrypoint false filesize for fullword
   global icontains iendswith iequals import in include istartswith matches meta nocase none not of or private rule
   startswith strings them true wide with xor`.split(/\s+/),
);

const SIMPLE_TOKENS: readonly (readonly [TokenKind, RegExp])[] = [
  ['word', /[A-Za-z_]\w*/y],
  ['number', /\d\w*(?:\.\d+)?/y],
  ['symbol', /[=!<>]=|<<|>>|\.\./y],
  ['pattern', /[$#@!]\w*/y],
];
const SPACE = /\s+/y;
const REST_OF_LINE = /[^\n]*/y;
const HEX_BODY = /[^}/:$"]*/y;
const REGEX_FLAGS = /[a-z]*/y;

/** Where a match of the sticky `pattern` at `start` ends, or `start` without one. */
function endOf(pattern: RegExp, source: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(source) ? pattern.lastIndex : start;
}

class Lexer {
  readonly #source: string;
  readonly #lastCommentEnd: number;

  constructor(source: string) {
    this.#source = source;
    this.#lastCommentEnd = source.lastIndexOf('*/');
  }

  /** Skips white space and comments. */
  skip(start: number): number {
    const source = this.#source;
    let at = endOf(SPACE, source, start);
    while (source[at] === '/') {
      if (source[at + 1] === '/') at = endOf(REST_OF_LINE, source, at);
      else if (source[at + 1] === '*' && this.#lastCommentEnd >= at + 2) at = source.indexOf('*/', at + 2) + 2;
      else break;
      at = endOf(SPACE, source, at);
    }
    return at;
  }

  read(start: number, previous: Token | undefined): [TokenKind, number] {
    const source = this.#source;
    const first = source[start];
    if (first === '"') return this.#string(start);
    if (first === '/') return this.#regex(start);
    if (first === '{' && previous?.text === '=') return this.#hex(start);
    for (const [kind, pattern] of SIMPLE_TOKENS) {
      const end = endOf(pattern, source, start);
      if (end > start) return [kind, end];
    }
    return ['symbol', start + 1];
  }

  #string(start: number): [TokenKind, number] {
    if (!this.#source.startsWith('"""', start)) return this.#delimited('string', start);
    const source = this.#source;
    let at = start + 3;
    while (at < source.length && source[at] !== '"') at += source[at] === '\\' ? 2 : 1;
    return source.startsWith('"""', at) ? ['string', at + 3] : ['broken', start + 3];
  }

  #regex(start: number): [TokenKind, number] {
    if (this.#source[start + 1] === '*') return ['broken', start + 2];
    const [kind, end] = this.#delimited('regex', start);
    return [kind, kind === 'regex' ? endOf(REGEX_FLAGS, this.#source, end) : end];
  }

  /** An unclosed literal ends with its line, so that it cannot swallow the rules after it. */
  #delimited(kind: TokenKind, start: number): [TokenKind, number] {
    const source = this.#source;
    let at = start + 1;
    for (; at < source.length && source[at] !== '\n'; at++) {
      if (source[at] === source[start]) return [kind, at + 1];
      if (source[at] === '\\' && source[at + 1] !== '\n') at++;
    }
    return ['broken', Math.min(at, source.length)];
  }

  #hex(start: number): [TokenKind, number] {
    let at = start + 1;
    for (;;) {
      const stop = endOf(HEX_BODY, this.#source, at);
      if (this.#source[stop] === '}') return ['hex', stop + 1];
      at = this.skip(stop);
      if (at === stop) return ['broken', stop];
    }
  }
}

/** Splits YARA source into tokens. It never throws: what cannot be read becomes a `broken` token. */
export function* tokenize(source: string): Generator<Token> {
  const lexer = new Lexer(source);
  let previous: Token | undefined;
  for (let start = lexer.skip(0); start < source.length; start = lexer.skip(previous.end)) {
    const [kind, end] = lexer.read(start, previous);
    previous = { kind, text: source.slice(start, end), start, end };
    yield previous;
  }
}

const UNITS: Record<string, number> = { KB: 1024, MB: 1024 * 1024 };

export function integerValue(token: Token | undefined): number | undefined {
  const parts = token?.text.replaceAll('_', '').match(/^(0x[\da-fA-F]+|0o[0-7]+|\d+)(KB|MB)?$/);
  if (!parts || token?.kind !== 'number') return undefined;
  const value = Number(parts[1]) * (UNITS[parts[2] ?? ''] ?? 1);
  return Number.isSafeInteger(value) ? value : undefined;
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', 0: '\0' };

export function stringValue(token: Token): string {
  const quotes = token.text.startsWith('"""') ? 3 : 1;
  return token.text
    .slice(quotes, -quotes)
    .replace(/\\(?:x([\da-fA-F]{2})|(.))/g, (_escape, hex?: string, letter = '') =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[letter] ?? letter),
    );
}
