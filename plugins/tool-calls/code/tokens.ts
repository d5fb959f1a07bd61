// Splits Python, JavaScript and similar code into tokens, and finds its functions. Any text gives some result.

export const MAX_CODE_TOKENS = 1_000_000;

export interface Token {
  /** A `template` is a string with `{name}` or `${name}` to fill in. */
  readonly kind: 'name' | 'string' | 'template' | 'mark';
  readonly text: string;
  readonly start: number;
  /** The indentation of its line. */
  readonly indent: number;
  /** For an opening bracket, the index of the closing one. */
  closer?: number;
}

/** Its members are indices of tokens. */
export interface FunctionDefinition {
  readonly name: string;
  /** The opening bracket of its parameters. */
  readonly parameters: number;
  readonly body: number;
  readonly end: number;
}

const TOKEN =
  /(?<!\.)#[^\n]*|\/\/|\/\*|\\\r?\n|([rRbBfFuU]{0,2})("""|'''|["'`])|[\w$]+|\n[ \t]*|[=!<>+]=+|=>|\|\||\?\?|\S/g;
/** In Python `//` divides. */
const PYTHON = /^[ \t]{0,40}(?:def \w{1,80}\(|import [\w., ]{1,200}\r?$|from [\w.]{1,80} import )/m;
const CONTROL_WORD = /^(?:if|for|while|switch|catch|with)$/;

function stringEnd(text: string, quote: string, from: number): number {
  let position = from;
  while (position < text.length && !text.startsWith(quote, position)) {
    if (text[position] === '\n' && (quote === '"' || quote === "'")) break;
    position += text[position] === '\\' ? 2 : 1;
  }
  return position;
}

export function tokensOf(text: string): Token[] {
  const pattern = new RegExp(TOKEN);
  const isPython = PYTHON.test(text);
  const tokens: Token[] = [];
  const open: Token[] = [];
  let indent = 0;
  for (let match = pattern.exec(text); match && tokens.length <= MAX_CODE_TOKENS; match = pattern.exec(text)) {
    const { 0: written, 1: prefix = '', 2: quote, index: start } = match;
    if (quote) {
      const end = stringEnd(text, quote, pattern.lastIndex);
      const raw = text.slice(pattern.lastIndex, end);
      const value = /r/i.test(prefix) ? raw : raw.replace(/\\(["'\\n])/g, (_, code) => (code === 'n' ? '\n' : code));
      tokens.push({ kind: quote === '`' || /f/i.test(prefix) ? 'template' : 'string', text: value, start, indent });
      pattern.lastIndex = text[end] === '\n' ? end : end + quote.length;
    } else if (!isPython && (written === '//' || written === '/*')) {
      const end = text.indexOf(written === '//' ? '\n' : '*/', pattern.lastIndex);
      pattern.lastIndex = end < 0 ? text.length : end;
    } else if (!/^(?:#|\\\s)/.test(written)) {
      if (written[0] === '\n') indent = written.length - 1;
      const kind = /^[\w$]/.test(written) ? 'name' : 'mark';
      const token: Token = { kind, text: written[0] === '\n' ? '\n' : written, start, indent };
      const opener = /^[)\]}]$/.test(written) ? open.pop() : undefined;
      if (opener) opener.closer = tokens.length;
      if (/^[([{]$/.test(written)) open.push(token);
      tokens.push(token);
    }
  }
  for (const opener of open) opener.closer = tokens.length;
  return tokens;
}

/** The text of a token that is not a string. */
export function wordAt(tokens: readonly Token[], index: number): string {
  const token = tokens[index];
  return token?.kind === 'name' || token?.kind === 'mark' ? token.text : '';
}

function bracedFunction(tokens: readonly Token[], parameters: number): FunctionDefinition | undefined {
  const after = (tokens[parameters]?.closer ?? 0) + 1;
  const isArrow = wordAt(tokens, after) === '=>';
  const brace = after + Number(isArrow);
  let named = parameters - 1;
  while (/^(?:function|async|=)$/.test(wordAt(tokens, named)) && named > parameters - 5) named--;
  const name = wordAt(tokens, named);
  if (wordAt(tokens, brace) !== '{' || tokens[named]?.kind !== 'name' || CONTROL_WORD.test(name)) return undefined;
  return { name, parameters, body: brace + 1, end: tokens[brace]?.closer ?? brace };
}

/** By the index of the token at which a reader meets them: the name, or the parameters of a function that is assigned. */
export function functionsIn(tokens: readonly Token[]): Map<number, FunctionDefinition> {
  const functions = new Map<number, FunctionDefinition>();
  const indented: { indent: number; definition: { end: number } }[] = [];
  let bracketEnd = 0;
  for (const [index, token] of tokens.entries()) {
    const startsLine = index > bracketEnd && wordAt(tokens, index - 1) === '\n' && token.text !== '\n';
    for (let last = indented.at(-1); startsLine && last && token.indent <= last.indent; last = indented.at(-1)) {
      last.definition.end = index;
      indented.pop();
    }
    bracketEnd = Math.max(bracketEnd, token.closer ?? 0);
    if (wordAt(tokens, index) !== '(') continue;
    if (wordAt(tokens, index - 2) === 'def') {
      const name = wordAt(tokens, index - 1);
      const definition = { name, parameters: index, body: (token.closer ?? index) + 1, end: tokens.length };
      indented.push({ indent: token.indent, definition });
      functions.set(index - 1, definition);
      continue;
    }
    const definition = bracedFunction(tokens, index);
    if (definition) functions.set(tokens[index - 1]?.kind === 'name' ? index - 1 : index, definition);
  }
  return functions;
}
