// Lists the function calls in Python, JavaScript and similar code, following values through variables and parameters.
// Control flow is flattened: every branch counts as run, and so does a function that nothing calls.
import { type FunctionDefinition, functionsIn, MAX_CODE_TOKENS, type Token, tokensOf, wordAt } from './tokens.js';
import {
  type Argument,
  anyOf,
  type CodeCall,
  defaultsOf,
  formatted,
  joined,
  type Member,
  membersOf,
  resultOf,
  sourcesOf,
  textValue,
  UNKNOWN,
  UNKNOWN_TEXT,
  type Value,
} from './values.js';

const MAX_DEPTH = 200;
const MAX_CALL_DEPTH = 8;
/** From a function that is only being defined. It is followed further when it is called. */
const MAX_DEFINITION_DEPTH = 3;
const MAX_CONDITION_TOKENS = 40;
const MAX_CALLEE_CHARACTERS = 200;
/** Values and calls may use this many times the code's length, and never less than the floor. */
const MAX_GROWTH_FACTOR = 16;
const MIN_GROWTH = 2_000_000;

const KEYWORD =
  /^(?:if|elif|else|while|for|switch|catch|with|in|of|and|or|not|as|return|assert|const|let|var|def|function)$/;
const PREFIX = /^(?:await|new|async|\*)$/;
const OPERATOR = /^(?:[+/%]|or|\|\||\?\?)$/;
const LITERAL = /^(?:[Tt]rue|[Ff]alse|\d+)$/;
const WRITING_FLAG = /^O_(?:WRONLY|RDWR|APPEND|TRUNC)$/;
const CLASS_OR_INSTANCE = /^(?:self|cls|this|[A-Z]\w{0,80})$/;
const ENVIRONMENT = /^(?:os\.environ|process\.env)$/;
const FILLS_RECEIVER = /\.(?:append|push|add|extend|update|write|attach|set)$/;
const BLANK = /\$?\{([^{}\n]{1,200})\}/;

/** In `arguments`, `a=1` names an argument and sets no variable. */
type Place = 'statements' | 'arguments' | 'braces';

class CodeReader {
  readonly calls: CodeCall[] = [];
  isCutShort = false;
  readonly #variables = new Map<string, Value | undefined>();
  /** For each function being read, what its local variables hide, and what it returns. */
  readonly #frames: { hidden: Map<string, Value | undefined>; returned: Value[]; name: string }[] = [];
  readonly #definitions: Map<number, FunctionDefinition>;
  readonly #functions: Map<string, FunctionDefinition>;
  readonly #aliases = new Map<string, string>();
  readonly #results = new Map<string, Value>();
  /** The default values of command-line options. */
  readonly #defaults: Member[] = [];
  readonly #tokens: Token[];
  #position = 0;
  #depth = 0;
  #maxFrames = MAX_CALL_DEPTH;
  #spare: number;

  constructor(text: string) {
    this.#tokens = tokensOf(text);
    this.#definitions = functionsIn(this.#tokens);
    this.#functions = new Map([...this.#definitions.values()].map((each) => [each.name, each]));
    this.#spare = Math.max(text.length * MAX_GROWTH_FACTOR, MIN_GROWTH);
    this.#sequence(0, this.#tokens.length, 'statements');
    this.isCutShort ||= this.#tokens.length > MAX_CODE_TOKENS;
  }

  #word(ahead = 0): string {
    return wordAt(this.#tokens, this.#position + ahead);
  }

  #charged(value: Value): Value {
    const { texts, members, sources } = value;
    this.#spare -= 1 + sources.length;
    for (const text of texts) this.#spare -= 1 + text.length;
    for (const { text } of members) this.#spare -= 1 + text.length;
    this.isCutShort ||= this.#spare < 0;
    return this.isCutShort ? UNKNOWN : value;
  }

  #set(name: string, value: Value): Value {
    const hidden = name.includes('.') ? undefined : this.#frames.at(-1)?.hidden;
    if (hidden && !hidden.has(name)) hidden.set(name, this.#variables.get(name));
    this.#variables.set(name, value);
    return value;
  }

  #sequence(from: number, end: number, place: Place): Argument[] {
    const items: Argument[] = [];
    this.isCutShort ||= ++this.#depth > MAX_DEPTH;
    for (this.#position = from; this.#position < end && !this.isCutShort; ) {
      const start = this.#position;
      const item = this.#item(place);
      if (item) items.push(item);
      this.#position = Math.max(this.#position, start + 1);
      this.#spare--;
    }
    this.#depth--;
    this.#position = end;
    return items;
  }

  #bracketed(place: Place): Argument[] {
    const start = this.#position + 1;
    const end = this.#tokens[this.#position]?.closer ?? 0;
    // A comprehension sets its variable after the expression that uses it.
    let loop = place === 'braces' ? end : start;
    while (loop < end && (wordAt(this.#tokens, loop) !== 'for' || wordAt(this.#tokens, loop - 1) === '.')) {
      loop = (this.#tokens[loop]?.closer ?? loop) + 1;
    }
    if (loop < end) this.#sequence(loop, end, place);
    const items = this.#sequence(start, Math.min(loop, end), place);
    this.#position = end + 1;
    return items;
  }

  #item(place: Place): Argument | undefined {
    const token = this.#tokens[this.#position];
    const word = this.#word();
    if (word === 'return') {
      this.#position++;
      const value = this.#expression();
      this.#frames.at(-1)?.returned.push(value);
      return undefined;
    }
    if (!token || KEYWORD.test(word) || (token.kind === 'mark' && token.closer === undefined)) return undefined;
    // In `for key, path in …`, each name may be any of the items.
    const loop = /^(?:for|const|let|var)$/.test(this.#word(-1))
      ? [1, 3, 5].find((ahead) => /^(?:in|of)$/.test(this.#word(ahead)) && (ahead === 1 || this.#word(1) === ','))
      : undefined;
    if (loop) {
      const names = [0, 2, 4].filter((ahead) => ahead < loop).map((ahead) => this.#word(ahead));
      this.#position += loop + 1;
      const value = { ...this.#expression(), isList: false };
      for (const name of names) this.#set(name, value);
      return undefined;
    }
    if (place === 'statements' && this.#assignsSeveral()) return undefined;
    const isTyped = place !== 'arguments' && this.#word(1) === ':' && this.#word(3) === '=' && token.kind === 'name';
    if (!isTyped && place !== 'statements' && (this.#word(1) === ':' || (this.#word(1) === '=>' && !word))) {
      this.#position += 2;
      return { key: token.text.slice(0, MAX_CALLEE_CHARACTERS), value: this.#expression() };
    }
    const isMember = this.#word(1) === '.' && /^\+?=$/.test(this.#word(3));
    const sign = isTyped || isMember ? 3 : 1;
    if (token.kind === 'name' && /^\+?=$/.test(this.#word(sign))) {
      const key = isMember ? `${word}.${this.#word(2)}` : word;
      const before = this.#word(sign) === '+=' ? [this.#charged(this.#variables.get(key) ?? UNKNOWN)] : [];
      this.#position += sign + 1;
      const value = before.length > 0 ? joined([...before, this.#expression()], '') : this.#expression();
      return { key, value: place === 'arguments' ? value : this.#set(key, value) };
    }
    const value = this.#expression();
    if (this.#word() === 'as') this.#set(this.#word(1), value);
    if (this.#word() === 'as' && this.#word(-2) === 'import') this.#aliases.set(this.#word(1), this.#word(-1));
    return { key: '', value };
  }

  /** Reads `a, b = x, y`. */
  #assignsSeveral(): boolean {
    const sign =
      this.#word(1) === ',' && /^\n?$/.test(this.#word(-1))
        ? [3, 5, 7].find((ahead) => this.#word(ahead) !== ',')
        : undefined;
    if (sign === undefined || this.#word(sign) !== '=') return false;
    const names = [0, 2, 4, 6].filter((ahead) => ahead < sign).map((ahead) => this.#word(ahead));
    this.#position += sign;
    let value = UNKNOWN;
    for (const name of names) {
      if (/^[=,]$/.test(this.#word())) {
        this.#position++;
        value = this.#expression();
      }
      this.#set(name, value);
    }
    return true;
  }

  #expression(): Value {
    let value = this.#operand();
    for (let operator = this.#word(); OPERATOR.test(operator) && !this.isCutShort; operator = this.#word()) {
      this.#position++;
      while (this.#word() === '\n') this.#position++;
      const right = this.#operand();
      if (operator === '%') value = formatted(value, right.isList ? right.texts.map(textValue) : [right]);
      else if (operator === '+' || operator === '/') value = joined([value, right], operator === '/' ? '/' : '');
      else value = anyOf([value, right]);
      value = this.#charged(value);
    }
    return this.#otherwise(value);
  }

  /** Reads the rest of `a if c else b` or `c ? a : b`, which may be either. */
  #otherwise(value: Value): Value {
    const isPython = this.#word() === 'if';
    if (!isPython && (this.#word() !== '?' || /^[.:]$/.test(this.#word(1)))) return value;
    const divider = isPython ? 'else' : ':';
    let end = this.#position + 1;
    for (let count = 0; wordAt(this.#tokens, end) !== divider; count++) {
      if (count > MAX_CONDITION_TOKENS || /^[\n;,)\]}]$/.test(wordAt(this.#tokens, end))) return value;
      end = (this.#tokens[end]?.closer ?? end) + 1;
    }
    const [between] = this.#sequence(this.#position + 1, end, 'statements');
    this.#position++;
    return this.#charged(anyOf([isPython ? value : (between?.value ?? UNKNOWN), this.#operand()]));
  }

  #operand(): Value {
    while (PREFIX.test(this.#word()) && !this.#definitions.has(this.#position)) this.#position++;
    const definition = this.#definitions.get(this.#position);
    if (definition) {
      const maxFrames = this.#maxFrames;
      this.#maxFrames = Math.min(maxFrames, this.#frames.length + MAX_DEFINITION_DEPTH);
      this.#enter(definition, []);
      this.#maxFrames = maxFrames;
      this.#position = definition.end;
      return UNKNOWN;
    }
    const first = this.#tokens[this.#position];
    if (!first || KEYWORD.test(this.#word()) || (first.kind === 'mark' && first.closer === undefined)) return UNKNOWN;
    let name = first.kind === 'name' ? (this.#aliases.get(first.text) ?? first.text) : '';
    let value = this.#charged(this.#atom(first));
    let receiver = UNKNOWN;
    while (!this.isCutShort) {
      if (this.#word() === '\n' && this.#word(1) === '.') this.#position++;
      if (this.#word() === '.' && this.#tokens[this.#position + 1]?.kind === 'name') {
        const member = this.#word(1);
        this.#position += 2;
        receiver = value;
        value = this.#member(name, value, member);
        name = `${name}.${member}`.slice(-MAX_CALLEE_CHARACTERS);
      } else if (this.#word() === '[') {
        const [key] = this.#bracketed('arguments')[0]?.value.texts ?? [];
        value = value.isList ? { ...value, isList: false } : this.#member(name, value, key ?? '');
      } else if (this.#word() === '(') {
        const args = this.#bracketed('arguments');
        const end = (this.#tokens[this.#position - 1]?.start ?? Number.POSITIVE_INFINITY) + 1;
        value = this.#call({ callee: name, receiver, args, start: first.start, end });
      } else break;
      value = this.#charged(value);
    }
    return value;
  }

  #atom(token: Token): Value {
    if (token.kind === 'mark') {
      const items = this.#bracketed(token.text === '{' ? 'braces' : 'statements');
      const all = anyOf(items.map(({ value }) => value));
      if (token.text === '{')
        return items.length > 0 ? { ...all, texts: [], members: membersOf(items) } : textValue('{}');
      if (token.text === '(' && items.length === 1) return items[0]?.value ?? UNKNOWN;
      const texts = items.flatMap(({ value }) => (value.texts.length > 0 ? value.texts : [UNKNOWN_TEXT]));
      return { ...all, texts, isList: true };
    }
    this.#position++;
    if (token.kind === 'string') return textValue(token.text);
    if (token.kind === 'template') return this.#template(token);
    const isLiteral = LITERAL.test(token.text) || WRITING_FLAG.test(token.text);
    return isLiteral ? textValue(token.text) : (this.#variables.get(token.text) ?? UNKNOWN);
  }

  #template({ text, start }: Token): Value {
    const position = this.#position;
    const from = this.#tokens.length;
    // The blanks' tokens are placed past the code's own, where no function is defined.
    const parts = text.split(BLANK).map((piece, index) => {
      if (index % 2 === 0) return textValue(piece);
      for (const token of tokensOf(piece))
        this.#tokens.push({ ...token, start, closer: token.closer && token.closer + from });
      const [item] = this.#sequence(from, this.#tokens.length, 'arguments');
      this.#tokens.length = from;
      return item?.value ?? UNKNOWN;
    });
    this.#position = position;
    return joined(parts, '');
  }

  #member(owner: string, value: Value, key: string): Value {
    const name = `${owner}.${key}`;
    if (ENVIRONMENT.test(owner)) return textValue(`$${key}`);
    if (ENVIRONMENT.test(name)) return textValue(name);
    if (/^(?:os|(?:os\.)?path)\.sep$/.test(name)) return textValue('/');
    if (WRITING_FLAG.test(key)) return textValue(key);
    const texts = value.members.filter((member) => member.key === key).map(({ text }) => text);
    // A class's attribute reads as a variable where it is set.
    const isObject = [owner, value.sources[0]?.callee ?? ''].some((each) => CLASS_OR_INSTANCE.test(each));
    const attribute = texts.length === 0 && isObject ? this.#variables.get(key) : undefined;
    return this.#variables.get(name) ?? attribute ?? { texts, members: [], sources: value.sources };
  }

  #call(call: CodeCall): Value {
    const { callee, receiver, args } = call;
    const name = callee.slice(callee.lastIndexOf('.') + 1);
    const definition = this.#functions.get(name) ?? (/^[A-Z]/.test(name) ? this.#functions.get('__init__') : undefined);
    const returned = definition && !receiver.isList ? this.#follow(definition, args) : undefined;
    if (returned && definition?.name === callee) return returned;
    this.calls.push(call);
    if (FILLS_RECEIVER.test(callee)) {
      const filled = receiver.isList
        ? { ...anyOf([receiver, ...args.map(({ value }) => value)]), isList: true }
        : receiver;
      this.#set(callee.slice(0, callee.lastIndexOf('.')), { ...filled, sources: [call] });
    }
    if (/^add_(?:argument|option)$/.test(name)) for (const member of defaultsOf(call)) this.#defaults.push(member);
    const result = name === 'parse_args' ? { ...UNKNOWN, members: [...this.#defaults] } : resultOf(call);
    return returned && returned.texts.length + returned.sources.length > 0 ? returned : result;
  }

  /** Reads a function's body again with its arguments, once for each set of them. */
  #follow(definition: FunctionDefinition, args: readonly Argument[]): Value | undefined {
    if (this.#frames.length >= this.#maxFrames || this.#frames.some(({ name }) => name === definition.name))
      return undefined;
    const sources = sourcesOf(args.map(({ value }) => value)).map(({ start }) => start);
    const key = JSON.stringify([definition.body, membersOf(args), sources, this.#frames[0]?.name, this.#maxFrames]);
    const position = this.#position;
    const result = this.#results.get(key) ?? this.#enter(definition, args);
    this.#results.set(key, result);
    this.#position = position;
    return result;
  }

  #enter({ name, parameters, body, end }: FunctionDefinition, args: readonly Argument[]): Value {
    const frame = { name, hidden: new Map<string, Value | undefined>(), returned: [] };
    this.#frames.push(frame);
    const positional = args.filter(({ key }) => key === '');
    const named = new Map(args.map(({ key, value }) => [key, value]));
    let count = 0;
    for (let index = parameters + 1; index < body; index = (this.#tokens[index]?.closer ?? index) + 1) {
      this.#spare--;
      const parameter = wordAt(this.#tokens, index);
      const isFirstWord = /^[(,\n]$/.test(wordAt(this.#tokens, index - 1)) && this.#tokens[index]?.kind === 'name';
      if (!isFirstWord || /^(?:self|cls)$/.test(parameter)) continue;
      this.#set(parameter, UNKNOWN);
      // A default value reads as an assignment.
      this.#sequence(index, index + 1, 'statements');
      const given = named.get(parameter) ?? positional[count++]?.value;
      if (given) this.#set(parameter, given);
    }
    this.#sequence(body, end, 'statements');
    this.#frames.pop();
    for (const [variable, value] of frame.hidden) this.#variables.set(variable, value);
    return frame.returned.length === 1 ? (frame.returned[0] ?? UNKNOWN) : anyOf(frame.returned);
  }
}

/** Nothing is executed. `isCutShort` says that the code is past a limit, so there may be more calls. */
export function readCode(text: string): { readonly calls: readonly CodeCall[]; readonly isCutShort: boolean } {
  const { calls, isCutShort } = new CodeReader(text);
  return { calls, isCutShort };
}
