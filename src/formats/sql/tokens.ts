export interface SqlToken {
  readonly kind: 'word' | 'name' | 'string' | 'symbol';
  /** A word in lower case; a quoted name or a string without its quotes. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export const MAX_SQL_TOKENS = 2_000_000;

const WORD = /[\p{L}\p{N}_@][\p{L}\p{N}_@$]*/uy;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_]\w{0,62})?\$/y;
const BRACKETED_NAME = /\[[\w -]{1,128}\]/y;
const OPERATOR = /<>|!=|<=|>=|\S/y;
const EXECUTABLE_COMMENT = /\/\*M?!\d{0,6}/y;

function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}

function endOf(text: string, closer: string, from: number): number {
  const index = text.indexOf(closer, from);
  return index < 0 ? text.length : index;
}

function closingQuote(text: string, start: number, hasBackslashEscapes: boolean): number {
  const quote = text[start];
  let position = start + 1;
  while (position < text.length) {
    const isEscape =
      text[position] === quote ? text[position + 1] === quote : hasBackslashEscapes && text[position] === '\\';
    if (!isEscape && text[position] === quote) break;
    position += isEscape ? 2 : 1;
  }
  return position;
}

/** Leaves out comments. MySQL differs from the standard in `#` comments and in backslashes within strings. */
export function tokenise(text: string, isMySql: boolean): SqlToken[] {
  const tokens: SqlToken[] = [];
  let position = 0;
  let inExecutableComment = false;
  const add = (kind: SqlToken['kind'], value: string, end: number): void => {
    tokens.push({ kind, text: value, start: position, end: Math.min(end, text.length) });
    position = end;
  };
  while (position < text.length && tokens.length < MAX_SQL_TOKENS) {
    const next = text.charAt(position);
    const pair = text.slice(position, position + 2);
    const word = matchAt(WORD, text, position);
    if (word) add('word', word.toLowerCase(), position + word.length);
    else if (/\s/.test(next)) position++;
    else if (pair === '--' || (next === '#' && (isMySql || /^\n?$/.test(text.charAt(position - 1))))) {
      position = endOf(text, '\n', position);
    } else if (pair === '/*') {
      const opener = matchAt(EXECUTABLE_COMMENT, text, position);
      inExecutableComment = opener !== undefined;
      position = opener ? position + opener.length : endOf(text, '*/', position + 2) + 2;
    } else if (pair === '*/' && inExecutableComment) position += 2;
    else if (`'"\``.includes(next)) {
      const end = closingQuote(text, position, isMySql);
      add(next === "'" ? 'string' : 'name', text.slice(position + 1, end).replaceAll(next + next, next), end + 1);
    } else {
      const tag = matchAt(DOLLAR_QUOTE, text, position);
      const name = matchAt(BRACKETED_NAME, text, position);
      const symbol = matchAt(OPERATOR, text, position) ?? next;
      const end = tag ? endOf(text, tag, position + tag.length) : 0;
      if (tag) add('string', text.slice(position + tag.length, end), end + tag.length);
      else if (name) add('name', name.slice(1, -1), position + name.length);
      else add('symbol', symbol, position + symbol.length);
    }
  }
  return tokens;
}
