// Follows the declarations of a script, so that the names it makes up can be replaced by numbers.
import { readTokens, type TokenReceiver } from './script-tokens.js';

export interface Token {
  /** A `name` may stand for a variable. A `word` is a keyword, a property or a number. */
  readonly kind: 'name' | 'word' | 'string' | 'punctuator';
  text: string;
  /** Which declaration a name refers to. */
  number?: number;
}

/** The script, or a function. All uses of a name in it are one token. */
interface Scope {
  readonly parent: Scope | undefined;
  names?: Map<string, Token>;
  expects: 'nothing' | 'variable' | 'initialiser' | 'function-name' | 'parameter-list' | 'parameter';
  blocks: number;
  brackets: number;
}

/** Bounds the memory that a script takes. About 2 MB of minified code. */
const MAX_TOKENS = 500_000;

const KEYWORDS = new Set(
  `break case catch continue default delete do else finally for function if in instanceof new return switch this throw
  try typeof var void while with null true false abstract boolean byte char class const debugger double enum export
  extends final float goto implements import int interface long native package private protected public short static
  super synchronized throws transient volatile`.split(/\s+/),
);

const PUNCTUATORS = Array.from(
  { length: 128 },
  (_, byte): Token => ({ kind: 'punctuator', text: String.fromCharCode(byte) }),
);

export const isPunctuator = (token: Token | undefined, text: string): boolean =>
  token === PUNCTUATORS[text.charCodeAt(0)];

export class ScriptParser implements TokenReceiver {
  #tokens: Token[] = [];
  #scope: Scope = { parent: undefined, expects: 'nothing', blocks: 0, brackets: 0 };
  /** In the order in which they open. */
  readonly #scopes = [this.#scope];
  #declarations = 0;
  #parentheses = 0;
  #room = MAX_TOKENS;

  get isFull(): boolean {
    return this.#tokens.length >= this.#room;
  }

  /** Closes the parentheses that the script leaves open. What is past the limit is for another parser. */
  parseScript(source: string): { tokens: Token[]; rest: string } {
    const rest = readTokens(source, this);
    while (rest === '' && this.#parentheses > 0) this.punctuator(')');
    return { tokens: this.#tokens, rest };
  }

  /** Code that the script would evaluate. What is past the limit stays a string. */
  parse(source: string): Token[] {
    this.#tokens = [];
    const rest = readTokens(source, this);
    if (rest !== '') this.string(rest);
    this.#room -= this.#tokens.length;
    return this.#tokens;
  }

  hasRead(name: string): boolean {
    return this.#scopes.some(({ names }) => names?.has(name));
  }

  /** Replaces each name by the number of the nearest declaration around it. */
  resolveNames(): void {
    const visible = new Map<string, number | undefined>();
    const open: { scope: Scope; hidden: [string, number | undefined][] }[] = [];
    for (const scope of this.#scopes) {
      while (open.at(-1)?.scope !== scope.parent)
        for (const [name, number] of open.pop()?.hidden ?? []) visible.set(name, number);
      const hidden: [string, number | undefined][] = [];
      for (const [name, token] of scope.names ?? []) {
        if (token.number === undefined) token.number = visible.get(name);
        else {
          hidden.push([name, visible.get(name)]);
          visible.set(name, token.number);
        }
        if (token.number !== undefined) token.text = `n${String(token.number).padStart(3, '0')}`;
      }
      open.push({ scope, hidden });
    }
  }

  word(text: string): void {
    const scope = this.#scope;
    if (text === 'var') scope.expects = 'variable';
    if (text === 'function') {
      this.#scope = { parent: scope, expects: 'function-name', blocks: 0, brackets: 0 };
      this.#scopes.push(this.#scope);
    }
    if (isPunctuator(this.#tokens.at(-1), '.') || KEYWORDS.has(text)) {
      this.#tokens.push({ kind: text === '' ? 'punctuator' : 'word', text });
      return;
    }
    scope.names ??= new Map();
    let token = scope.names.get(text);
    if (!token) {
      token = { kind: 'name', text, number: undefined };
      scope.names.set(text, token);
    }
    this.#tokens.push(token);
    if (scope.expects === 'variable' || scope.expects === 'parameter') scope.expects = 'initialiser';
    else if (scope.expects === 'function-name') scope.expects = 'parameter-list';
    else return;
    scope.brackets = 0;
    token.number = this.#declarations++;
  }

  number(text: string): void {
    this.#tokens.push({ kind: 'word', text });
  }

  string(text: string): void {
    const tokens = this.#tokens;
    const left = tokens.at(-2);
    if (left?.kind === 'string' && isPunctuator(tokens.at(-1), '+')) {
      tokens.pop();
      left.text += text;
    } else tokens.push({ kind: 'string', text });
  }

  punctuator(text: string): void {
    this.#tokens.push(PUNCTUATORS[text.charCodeAt(0)] as Token);
    const scope = this.#scope;
    const { expects } = scope;
    const isOutermost = scope.blocks === 0 && scope.brackets === 0;
    const isInHeading = expects === 'function-name' || expects === 'parameter-list';
    switch (text) {
      case '(':
        this.#parentheses++;
        if (isInHeading) scope.expects = 'parameter';
        break;
      case ')':
        if (this.#parentheses > 0) this.#parentheses--;
        break;
      case '{':
        if (isInHeading || expects === 'parameter') scope.expects = 'nothing';
        scope.blocks++;
        break;
      case '}':
        if (scope.blocks > 0) scope.blocks--;
        if (scope.blocks === 0 && scope.parent) this.#scope = scope.parent;
        break;
      case '[':
        scope.brackets++;
        break;
      case ']':
        if (scope.brackets > 0) scope.brackets--;
        break;
      case ',':
        if (expects === 'initialiser' && isOutermost) scope.expects = 'variable';
        break;
      case ';':
        if (isOutermost) scope.expects = 'nothing';
        break;
    }
  }
}
