// STIX patterns (STIX 2.1, section 9), such as
//
//   [file:hashes.MD5 = '…' AND file:size = 1024] OR [domain-name:value IN ('a.example', 'b.example')]
//
// A pattern is multiplied out into alternatives. Any one of them is enough for a match, and needs all of its comparisons.

export interface Comparison {
  /** The object's type and property, in lower case and without quotes, as in `file:hashes.sha-256`. */
  readonly path: string;
  readonly operator: string;
  readonly value: string;
}

export type Alternative = readonly Comparison[];

/** Stands for what one item cannot show: several observations, or their order, number or time. */
const SEQUENCE: readonly Alternative[] = [[{ path: '', operator: 'SEQUENCE', value: '' }]];
const MAX_PATTERN_LENGTH = 4 * 1024 * 1024;
const MAX_DEPTH = 32;
/** How many alternatives the ANDs of one pattern may multiply out to. */
const MAX_PRODUCT_SIZE = 10_000;
const MAX_IN_ALTERNATIVE = 100;

const STRING = String.raw`'[^'\\]*(?:\\.[^'\\]*)*'`;
const PATH = String.raw`[\w-]+\s*:\s*(?:[\w.-]|'[^']*'|\[(?:\*|-?\d+)\]){1,256}`;
const TOKEN = String.raw`\s*(${PATH}|[bht]?${STRING}|[\w.+-]+|[<>!=]=|<>|[=<>,()[\]])`;
const OPERATOR = /^([<>!=]?=|<>|[<>]|LIKE|MATCHES|ISSUBSET|ISSUPERSET)$/;
const LITERAL = /^([bht]?'|[+-]?[\d.]+$|true$|false$)/;
/** With the number of tokens that follow each, as in `WITHIN 5 SECONDS`. */
const QUALIFIERS = new Map([
  ['WITHIN', 2],
  ['REPEATS', 2],
  ['START', 3],
]);

function tokenize(pattern: string): string[] {
  const token = new RegExp(TOKEN, 'sy');
  const tokens: string[] = [];
  for (let at = 0; at < pattern.length; at = token.lastIndex) {
    const text = token.exec(pattern)?.[1];
    if (text === undefined) throw new SyntaxError(`Its pattern cannot be read from character ${at + 1}`);
    tokens.push(text);
  }
  return tokens;
}

class PatternParser {
  readonly #tokens: readonly string[];
  #at = 0;
  #depth = 0;
  #productSize = 0;

  constructor(tokens: readonly string[]) {
    this.#tokens = tokens;
  }

  parse(): readonly Alternative[] {
    const alternatives = this.#observations();
    if (this.#at !== this.#tokens.length) this.#fail();
    return alternatives;
  }

  /** FOLLOWEDBY binds least, then OR, then AND. */
  #observations(): readonly Alternative[] {
    const sequenceOf = (keyword: string, operand: () => readonly Alternative[]): readonly Alternative[] => {
      const [first = [], ...others] = this.#list(keyword, operand);
      return others.length > 0 ? SEQUENCE : first;
    };
    return sequenceOf('FOLLOWEDBY', () => this.#list('OR', () => sequenceOf('AND', () => this.#observation())).flat());
  }

  #observation(): readonly Alternative[] {
    const isGroup = this.#expect(/^[([]$/) === '(';
    let alternatives = this.#closedBy(isGroup ? ')' : ']', () =>
      isGroup ? this.#observations() : this.#comparisons(),
    );
    for (let length = this.#qualifierLength(); length; length = this.#qualifierLength()) {
      this.#at += length + 1;
      alternatives = SEQUENCE;
    }
    return alternatives;
  }

  #qualifierLength(): number | undefined {
    return QUALIFIERS.get(this.#tokens[this.#at] ?? '');
  }

  #comparisons(): readonly Alternative[] {
    const conjunction = (): readonly Alternative[] =>
      this.#list('AND', () => this.#comparison()).reduce((left, right) => this.#multiply(left, right));
    return this.#list('OR', conjunction).flat();
  }

  #comparison(): readonly Alternative[] {
    if (this.#take('(')) return this.#closedBy(')', () => this.#comparisons());
    const not = this.#take('NOT') ? 'NOT ' : '';
    const exists = this.#take('EXISTS');
    const path = this.#expect(/^[\w-]+\s*:/)
      .replace(/['\s]/g, '')
      .toLowerCase();
    if (exists) return [[{ path, operator: `${not}EXISTS`, value: '' }]];
    const negation = not || (this.#take('NOT') ? 'NOT ' : '');
    const compare = (operator: string): Alternative[] => {
      const literal = this.#expect(LITERAL);
      const value = literal.startsWith("'") ? literal.slice(1, -1).replace(/\\(.)/gs, '$1') : literal;
      return [[{ path, operator: negation + operator.replace('==', '='), value }]];
    };
    if (!this.#take('IN')) return compare(this.#expect(OPERATOR));
    this.#expect(/^\($/);
    return this.#closedBy(')', () => this.#list(',', () => compare('=')).flat());
  }

  #multiply(left: readonly Alternative[], right: readonly Alternative[]): readonly Alternative[] {
    return left.flatMap((one) =>
      right.map((other) => {
        if (++this.#productSize > MAX_PRODUCT_SIZE || one.length + other.length > MAX_IN_ALTERNATIVE) {
          throw new SyntaxError('Its pattern joins too many comparisons by AND');
        }
        return [...one, ...other];
      }),
    );
  }

  #list(separator: string, operand: () => readonly Alternative[]): (readonly Alternative[])[] {
    const operands = [operand()];
    while (this.#take(separator)) operands.push(operand());
    return operands;
  }

  #closedBy(closer: string, inside: () => readonly Alternative[]): readonly Alternative[] {
    if (++this.#depth > MAX_DEPTH) throw new SyntaxError(`Its pattern is nested more than ${MAX_DEPTH} deep`);
    const alternatives = inside();
    if (!this.#take(closer)) this.#fail();
    this.#depth--;
    return alternatives;
  }

  #take(token: string): boolean {
    const isNext = this.#tokens[this.#at] === token;
    if (isNext) this.#at++;
    return isNext;
  }

  #expect(form: RegExp): string {
    const token = this.#tokens[this.#at] ?? '';
    if (!form.test(token)) this.#fail();
    this.#at++;
    return token;
  }

  #fail(): never {
    const token = this.#tokens[this.#at];
    throw new SyntaxError(token ? `Its pattern has an unexpected ${token.slice(0, 40)}` : 'Its pattern ends too soon');
  }
}

/** Throws a SyntaxError for what is no pattern, or is past a limit. */
export function parsePattern(pattern: string): readonly Alternative[] {
  if (pattern.length > MAX_PATTERN_LENGTH) throw new SyntaxError('Its pattern is longer than 4 MB');
  return new PatternParser(tokenize(pattern.trim())).parse();
}
