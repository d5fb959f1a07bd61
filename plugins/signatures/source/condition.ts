// Parses a rule's condition, by YARA-X's grammar. The tree keeps only what the prefilter reasons about; the rest is
// parsed too, since only that shows where it ends.
import { integerValue, KEYWORDS, type Token } from './tokens.js';

/** The offsets of `at` or `in`. */
export interface Anchor {
  readonly first: Expression;
  readonly last: Expression;
}

export type Quantifier = 'all' | 'any' | Expression;

export type Expression =
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Expression[] }
  | { readonly kind: 'match'; readonly pattern: string; readonly anchor?: Anchor }
  /** A name that ends in `*` stands for all that start with it. */
  | {
      readonly kind: 'of-patterns';
      readonly quantifier: Quantifier;
      readonly names: string[];
      readonly anchor?: Anchor;
    }
  | {
      readonly kind: 'for-patterns';
      readonly quantifier: Quantifier;
      readonly names: string[];
      readonly body: Expression;
    }
  | { readonly kind: 'of'; readonly quantifier: Quantifier; readonly operands: readonly Expression[] }
  | { readonly kind: 'compare'; readonly operator: string; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'arithmetic'; readonly operands: readonly Expression[] }
  /** A name is a path without indexes, such as `pe.sections.name`. One without a dot may be that of a rule. */
  | { readonly kind: 'name'; readonly name: string }
  | { readonly kind: 'call'; readonly name: string; readonly operands: readonly Expression[] }
  | { readonly kind: 'count'; readonly pattern: string }
  | { readonly kind: 'integer'; readonly value: number }
  | { readonly kind: 'string'; readonly source: string }
  | { readonly kind: 'filesize' }
  | { readonly kind: 'other' };

export interface Condition {
  readonly expression: Expression;
  /** False when it asks only whether patterns occur, so that the first match of each is enough. */
  readonly needsEveryMatch: boolean;
}

const OTHER: Expression = { kind: 'other' };
/** Levels of the grammar, of which a pair of brackets takes two. */
const MAX_DEPTH = 128;
const ARITHMETIC = ['+', '-', '*', '\\', '%', '<<', '>>', '&', '|', '^'];
const COMPARISONS =
  '== != < <= > >= contains icontains startswith istartswith endswith iendswith iequals matches'.split(' ');
const FLOAT = /^\d+\.\d+$/;

class NotUnderstood extends Error {}

class Parser {
  needsEveryMatch = false;
  readonly #tokens: readonly Token[];
  /** The variables in scope, each with the path of the array that it runs over, if that is known. */
  #variables: ReadonlyMap<string, string | undefined> = new Map();
  #at = 0;
  #depth = 0;

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  parse(): Expression {
    const expression = this.#boolean();
    if (this.#at < this.#tokens.length) throw new NotUnderstood();
    return expression;
  }

  #peek(ahead = 0): string {
    return this.#tokens[this.#at + ahead]?.text ?? '';
  }

  #next(): Token {
    const token = this.#tokens[this.#at++];
    if (!token) throw new NotUnderstood();
    return token;
  }

  #accept(...texts: string[]): string | undefined {
    return texts.includes(this.#peek()) ? this.#next().text : undefined;
  }

  #expect(text: string): void {
    if (!this.#accept(text)) throw new NotUnderstood();
  }

  #identifier(): string {
    const { kind, text } = this.#next();
    if (kind !== 'word' || KEYWORDS.has(text)) throw new NotUnderstood();
    return text;
  }

  #list<Item>(separator: string, read: () => Item): Item[] {
    const items = [read()];
    while (this.#accept(separator)) items.push(read());
    return items;
  }

  #bracketed<Inner>(read: () => Inner): Inner {
    this.#expect('(');
    const inner = read();
    this.#expect(')');
    return inner;
  }

  #nested(read: () => Expression): Expression {
    if (++this.#depth > MAX_DEPTH) throw new NotUnderstood();
    const expression = read();
    this.#depth--;
    return expression;
  }

  #boolean(): Expression {
    const joined = (kind: 'and' | 'or', read: () => Expression): Expression => {
      const operands = this.#list(kind, read);
      return operands.length === 1 ? (operands[0] as Expression) : { kind, operands };
    };
    return joined('or', () => joined('and', () => this.#nested(() => this.#term())));
  }

  #term(): Expression {
    if (this.#peek().startsWith('$')) return { kind: 'match', pattern: this.#next().text, anchor: this.#anchor() };
    if (this.#accept('not', 'defined')) {
      this.#nested(() => this.#term());
      return OTHER;
    }
    if (this.#accept('for')) return this.#loop();
    if (this.#accept('with')) return this.#declarations();
    const word = this.#accept('all', 'any', 'none');
    if (word) return this.#of(word === 'all' || word === 'any' ? word : OTHER);
    const left = this.#arithmetic();
    if (this.#accept('%')) return this.#of(OTHER);
    if (this.#peek() === 'of') return this.#of(left);
    const operator = this.#accept(...COMPARISONS);
    return operator ? { kind: 'compare', operator, left, right: this.#arithmetic() } : left;
  }

  /** `at 0` or `in (0..16)` */
  #anchor(): Anchor | undefined {
    const word = this.#accept('at', 'in');
    if (!word) return undefined;
    this.needsEveryMatch = true;
    if (word === 'in') return this.#range();
    const offset = this.#arithmetic();
    return { first: offset, last: offset };
  }

  #range(): Anchor {
    return this.#bracketed(() => {
      const first = this.#arithmetic();
      this.#expect('..');
      return { first, last: this.#arithmetic() };
    });
  }

  #of(quantifier: Quantifier): Expression {
    this.#expect('of');
    const names = this.#patternSet();
    if (names) return { kind: 'of-patterns', quantifier, names, anchor: this.#anchor() };
    return { kind: 'of', quantifier, operands: this.#bracketed(() => this.#list(',', () => this.#boolean())) };
  }

  /** `them` or `($a, $b*)`. Nothing is consumed when neither follows. */
  #patternSet(): string[] | undefined {
    if (this.#accept('them')) return ['$*'];
    const start = this.#at;
    const names: string[] = [];
    while (this.#accept(names.length === 0 ? '(' : ',') && this.#peek().startsWith('$')) {
      names.push(this.#next().text + (this.#accept('*') ?? ''));
      if (this.#accept(')')) return names;
    }
    this.#at = start;
    return undefined;
  }

  /** After `for`: `any of them : (...)` or `2 i in (0..9) : (...)` */
  #loop(): Expression {
    const quantifier = this.#loopQuantifier();
    if (this.#accept('of')) {
      const names = this.#patternSet();
      if (!names) throw new NotUnderstood();
      return { kind: 'for-patterns', quantifier, names, body: this.#body([]) };
    }
    const variables = this.#list(',', () => this.#identifier());
    this.#expect('in');
    const ranges = (): Expression[][] => this.#list(',', () => this.#list('..', () => this.#arithmetic()));
    const [[first, last] = []] = this.#peek() === '(' ? this.#bracketed(ranges) : [];
    const items = first ? OTHER : this.#arithmetic();
    const body = this.#body(variables, variables.length === 1 && items.kind === 'name' ? items.name : undefined);
    // The tree knows no value of a variable, so a body that held once stands for the loop.
    const heldOnce =
      quantifier === 'any' || (quantifier !== 'all' && quantifier.kind === 'integer' && quantifier.value > 0);
    if (!heldOnce) return OTHER;
    const isNotEmpty: Expression =
      first && last ? { kind: 'compare', operator: '>=', left: last, right: first } : OTHER;
    return { kind: 'and', operands: [isNotEmpty, body] };
  }

  #loopQuantifier(): Quantifier {
    const word = this.#accept('all', 'any', 'none');
    if (word) return word === 'all' || word === 'any' ? word : OTHER;
    const count = this.#operand();
    if (this.#accept('%')) return OTHER;
    if (!this.#accept(...ARITHMETIC)) return count;
    this.#arithmetic();
    return OTHER;
  }

  /** After `with`: `a = 1, b = 2 : (...)` */
  #declarations(): Expression {
    const variables = this.#list(',', () => {
      const name = this.#identifier();
      this.#expect('=');
      this.#arithmetic();
      return name;
    });
    return { kind: 'and', operands: [this.#body(variables)] };
  }

  #body(variables: readonly string[], array?: string): Expression {
    const outer = this.#variables;
    this.#variables = new Map([...outer, ...variables.map((name) => [name, array] as const)]);
    this.#expect(':');
    const body = this.#bracketed(() => this.#boolean());
    this.#variables = outer;
    return body;
  }

  #arithmetic(): Expression {
    const operands = [this.#operand()];
    // The `%` of `50% of them` is no operator.
    while (this.#peek(1) !== 'of' && this.#accept(...ARITHMETIC)) operands.push(this.#operand());
    return operands.length === 1 ? (operands[0] as Expression) : { kind: 'arithmetic', operands };
  }

  #operand(): Expression {
    return this.#nested(() => {
      if (this.#accept('-', '~')) {
        this.#operand();
        return OTHER;
      }
      if (this.#peek() === '(') return this.#bracketed(() => this.#boolean());
      if (this.#accept('filesize')) return { kind: 'filesize' };
      if (this.#accept('true', 'false')) return OTHER;
      return this.#tokens[this.#at]?.kind === 'word' ? this.#reference() : this.#value();
    });
  }

  /** A literal, or a pattern's count, offset or length. */
  #value(): Expression {
    const token = this.#next();
    const value = integerValue(token);
    if (value !== undefined) return { kind: 'integer', value };
    if (token.kind === 'string') return { kind: 'string', source: token.text };
    if (token.kind === 'regex' || FLOAT.test(token.text)) return OTHER;
    if (token.kind !== 'pattern' || token.text.startsWith('$')) throw new NotUnderstood();
    this.needsEveryMatch = true;
    if (!token.text.startsWith('#')) {
      this.#index();
      return OTHER;
    }
    if (this.#accept('in')) this.#range();
    return { kind: 'count', pattern: `$${token.text.slice(1)}` };
  }

  /** `uint16(0)`, `other_rule` or `pe.sections[0].name` */
  #reference(): Expression {
    let operands: Expression[] | undefined;
    const [root = '', ...rest] = this.#list('.', () => {
      const name = this.#identifier();
      if (this.#accept('(')) {
        operands = this.#peek() === ')' ? [] : this.#list(',', () => this.#boolean());
        this.#expect(')');
      } else {
        this.#index();
      }
      return name;
    });
    const start = this.#variables.has(root) ? this.#variables.get(root) : root;
    if (start === undefined) return OTHER;
    const name = [start, ...rest].join('.');
    return operands ? { kind: 'call', name, operands } : { kind: 'name', name };
  }

  #index(): void {
    if (!this.#accept('[')) return;
    this.#arithmetic();
    this.#expect(']');
  }
}

/** Undefined unless every token is understood. */
export function parseCondition(tokens: readonly Token[]): Condition | undefined {
  const parser = new Parser(tokens);
  try {
    const expression = parser.parse();
    return { expression, needsEveryMatch: parser.needsEveryMatch };
  } catch (error) {
    if (error instanceof NotUnderstood) return undefined;
    throw error;
  }
}
