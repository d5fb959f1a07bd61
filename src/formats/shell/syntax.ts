// Splits a POSIX shell script into simple commands. Control flow is flattened: every branch counts as run.
// The syntax of cmd.exe and PowerShell is close enough to pass through, given that their paths keep backslashes.

export const MAX_SHELL_DEPTH = 16;
export const MAX_SHELL_WORDS = 500_000;

export type Piece =
  | string
  | { readonly variable: string; readonly fallback?: string; readonly assigns?: boolean; readonly isQuoted: boolean }
  | { readonly commands: readonly SimpleCommand[]; readonly isQuoted: boolean }
  | { readonly choices: readonly string[]; readonly isQuoted: true };
export type Word = Piece[];

export interface Redirect {
  readonly kind: 'write' | 'read' | 'text';
  target: Word;
  /** The descriptor that it opens, as in `exec 3>file`. Writing to one has the target `&3`. */
  readonly descriptor?: string;
}

export interface SimpleCommand {
  readonly words: Word[];
  readonly redirects: Redirect[];
  readonly isPiped: boolean;
  /** The function whose body, in braces, follows. */
  defines?: string;
  /** Set on an empty command that stands for a parenthesis. */
  readonly subshell?: 'start' | 'end';
}

/** Shared by a script and all that is nested in it. */
export interface ShellBudget {
  words: number;
  isSpent: boolean;
}

interface PendingDocument {
  readonly redirect: Redirect;
  readonly delimiter: string;
  readonly expands: boolean;
}

const PLAIN = /[^\s;&|()<>'"`$\\]+/y;
const QUOTED_PLAIN = /[^"`$\\]+/y;
const REDIRECT = /(?:(\d{1,2})|&)?(<<<|<<-?|>>|>\||>&|<&|<>|>|<)(?!\()/y;
const VARIABLE =
  /\$(?:([A-Za-z_]\w*|[1-9@*])|\{([A-Za-z_]\w{0,127}|[1-9@*])(?:\[[^\]`(]{1,40}\])?(?::?([-=])([^}`(]{0,200})|[:?%][^}$`]{0,200})?\})/y;
const FUNCTION =
  /(?:function[ \t]{1,8}([\w:.-]{1,128})(?:[ \t]{0,8}\(\))?|([\w:.-]{1,128})[ \t]{0,8}\( ?\))(?=\s{0,80}\{\s)/y;
const ARRAY = /([A-Za-z_]\w{0,127})\+?=\((?!\()/y;
const BRACES = /(?<!\$)\{([\w./*-]{0,80},[\w./*,-]{0,400})\}/;
const WINDOWS_PATH = /^(?:[A-Za-z]:|HK[A-Z_]{2,20}:?|%\w{1,40}%|\.{1,2}|~|:\w{1,40})(?:\\|$)/;
const C_ESCAPE = /\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|[0-7]{1,3}|[nt'"\\])/g;

export function undoCEscapes(text: string): string {
  return text.replace(C_ESCAPE, (_, code: string) => {
    if (/^[xu]/.test(code)) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    if (/^\d/.test(code)) return String.fromCharCode(Number.parseInt(code, 8));
    return { n: '\n', t: '\t' }[code] ?? code;
  });
}

function addPlain(word: Word, text: string): void {
  for (const [index, piece] of text.split(BRACES).entries()) {
    if (index % 2 === 1) word.push({ choices: piece.split(','), isQuoted: true });
    else if (piece) word.push(piece);
  }
}

class Splitter {
  private position = 0;
  private documents: PendingDocument[] = [];

  constructor(
    private readonly text: string,
    private readonly budget: ShellBudget,
    private depth: number,
  ) {}

  list(closer?: string): SimpleCommand[] {
    const commands: SimpleCommand[] = [];
    let command: SimpleCommand = { words: [], redirects: [], isPiped: false };
    let openGroups = 0;
    const finish = (isPiped: boolean): void => {
      const isEmpty = command.words.length + command.redirects.length === 0 && !command.defines;
      if (!isEmpty) commands.push(command);
      command = { words: [], redirects: [], isPiped: isPiped || (isEmpty && command.isPiped) };
    };
    while (this.position < this.text.length && !this.budget.isSpent) {
      const next = this.text.charAt(this.position);
      if (next === closer && (closer === '`' || openGroups === 0)) {
        this.position++;
        break;
      }
      if (next === '#') this.position = this.lineEnd();
      else if (next !== '\n' && /\s/.test(next)) this.position++;
      else if (this.redirect(command, closer)) continue;
      else if ('\n;&|()'.includes(next)) {
        const isDoubled = (next === '|' || next === '&') && this.text[this.position + 1] === next;
        this.position += isDoubled ? 2 : 1;
        if (next === '\n') this.readDocuments();
        finish(next === '|' && !isDoubled);
        if (next === '(' || (next === ')' && openGroups > 0)) {
          openGroups += next === '(' ? 1 : -1;
          this.budget.isSpent ||= --this.budget.words < 0;
          commands.push({ words: [], redirects: [], isPiped: false, subshell: next === '(' ? 'start' : 'end' });
        }
      } else if (command.words.length === 0 && this.definition(command)) finish(false);
      else if (!this.array(command)) {
        const word = this.word(closer);
        if (word.length > 0) command.words.push(word);
      }
    }
    finish(false);
    return commands;
  }

  private definition(command: SimpleCommand): boolean {
    const match = this.match(FUNCTION);
    if (match) command.defines = match[1] ?? match[2];
    return match !== null;
  }

  /** `a=(x y)` becomes `a=x a=y`. */
  private array(command: SimpleCommand): boolean {
    const name = this.match(ARRAY)?.[1];
    if (name === undefined) return false;
    if (++this.depth > MAX_SHELL_DEPTH) this.budget.isSpent = true;
    for (const { words } of this.list(')')) for (const word of words) command.words.push([`${name}=`, ...word]);
    this.depth--;
    return true;
  }

  private redirect(command: SimpleCommand, closer: string | undefined): boolean {
    const [, descriptor, operator] = this.match(REDIRECT) ?? [];
    if (!operator) return false;
    while (this.text[this.position] === ' ' || this.text[this.position] === '\t') this.position++;
    const start = this.position;
    const target = this.word(closer);
    const kind = operator.startsWith('<<') ? 'text' : operator.includes('>') ? 'write' : 'read';
    const redirect: Redirect = { kind, target, descriptor };
    const written = this.text.slice(start, this.position);
    if (operator.endsWith('&') && /^[\d-]$/.test(written)) {
      if (kind === 'read' || !/[3-9]/.test(written)) return true;
      redirect.target = [`&${written}`];
    }
    command.redirects.push(redirect);
    if (operator === '<<' || operator === '<<-') {
      const delimiter = written.replace(/['"\\]/g, '');
      this.documents.push({ redirect, delimiter, expands: delimiter === written });
    }
    return true;
  }

  private readDocuments(): void {
    for (const { redirect, delimiter, expands } of this.documents.splice(0)) {
      const start = this.position;
      let end = this.text.length;
      while (this.position < this.text.length) {
        const lineStart = this.position;
        this.position = this.lineEnd() + 1;
        if (this.text.slice(lineStart, this.position).trim() !== delimiter) continue;
        end = lineStart;
        break;
      }
      const body = this.text.slice(start, end);
      redirect.target = expands ? [] : [body];
      if (expands) new Splitter(body, this.budget, this.depth + 1).quoted(redirect.target, false);
    }
  }

  private word(closer: string | undefined): Word {
    const word: Word = [];
    if (--this.budget.words < 0) this.budget.isSpent = true;
    while (this.position < this.text.length && !this.budget.isSpent) {
      const plain = this.match(PLAIN)?.[0];
      const next = this.text.charAt(this.position);
      if (plain) addPlain(word, plain);
      else if (next === closer) break;
      else if (next === "'") word.push(this.singleQuoted(false));
      else if (next === '"') {
        this.position++;
        this.quoted(word, true);
      } else if (next === '\\') this.escape(word, false);
      else if (next === '$' || next === '`') word.push(this.expansion(false));
      else if ('<>'.includes(next) && this.text[this.position + 1] === '(') word.push(this.substitution(2, ')', true));
      else break;
    }
    return word;
  }

  private quoted(word: Word, endsAtQuote: boolean): void {
    word.push('');
    while (this.position < this.text.length && !this.budget.isSpent) {
      const plain = this.match(QUOTED_PLAIN)?.[0];
      const next = this.text.charAt(this.position);
      if (plain) word.push(plain);
      else if (next === '\\') this.escape(word, true);
      else if (next !== '"') word.push(this.expansion(true));
      else {
        this.position++;
        if (endsAtQuote) return;
        word.push(next);
      }
    }
  }

  private singleQuoted(hasEscapes: boolean): string {
    const start = ++this.position;
    while (this.position < this.text.length && this.text[this.position] !== "'") {
      this.position += hasEscapes && this.text[this.position] === '\\' ? 2 : 1;
    }
    return this.text.slice(start, this.position++);
  }

  private escape(word: Word, isQuoted: boolean): void {
    const escaped = this.text.charAt(this.position + 1);
    const isWindowsPath = word.slice(0, 2).some((piece) => typeof piece === 'string' && WINDOWS_PATH.test(piece));
    // Inside quotes, `"C:\"` closes the path only where the word ends; elsewhere `\"` is an escaped quote.
    const mayBeSeparator = escaped !== '"' || /^\s?$/.test(this.text.charAt(this.position + 2));
    const isLiteral = (isWindowsPath && mayBeSeparator) || (isQuoted && !'"`$\\\n'.includes(escaped));
    const lineBreak = /^\r?\n/.exec(this.text.slice(this.position + 1, this.position + 3))?.[0];
    if (lineBreak) this.position += 1 + lineBreak.length;
    else {
      word.push(isLiteral ? '\\' : escaped);
      this.position += isLiteral ? 1 : 2;
    }
  }

  private expansion(isQuoted: boolean): Piece {
    if (this.text[this.position] === '`') return this.substitution(1, '`', isQuoted);
    const next = this.text[this.position + 1];
    if (next === '(') return this.substitution(2, ')', isQuoted);
    const [, bare, braced, sign, fallback] = this.match(VARIABLE) ?? [];
    const variable = bare ?? braced;
    if (variable) return { variable, fallback, assigns: sign === '=', isQuoted };
    this.position++;
    return next === "'" && !isQuoted ? undoCEscapes(this.singleQuoted(true)) : '$';
  }

  private substitution(openerLength: number, closer: string, isQuoted: boolean): Piece {
    this.position += openerLength;
    if (++this.depth > MAX_SHELL_DEPTH) this.budget.isSpent = true;
    const commands = this.list(closer);
    this.depth--;
    return { commands, isQuoted };
  }

  private lineEnd(): number {
    const end = this.text.indexOf('\n', this.position);
    return end < 0 ? this.text.length : end;
  }

  private match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text);
    if (match) this.position = pattern.lastIndex;
    return match;
  }
}

export function splitCommands(text: string, budget: ShellBudget, depth: number): SimpleCommand[] {
  return new Splitter(text, budget, depth).list();
}
