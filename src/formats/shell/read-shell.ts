import { embeddedCode, innerCommand, knownOutput } from './runners.js';
import type { ShellCommand, ShellScript } from './shell-command.js';
import {
  MAX_SHELL_DEPTH,
  MAX_SHELL_WORDS,
  type Piece,
  type Redirect,
  type ShellBudget,
  type SimpleCommand,
  splitCommands,
  type Word,
} from './syntax.js';
import { type Value, Variables } from './variables.js';

/** Variables and nested scripts may add this many times the script's length, and never less than the floor. */
const MAX_GROWTH_FACTOR = 8;
const MIN_GROWTH_CHARACTERS = 1_048_576;
const MAX_SETTING_CHARACTERS = 512;

const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
const ARRAY_KEY = /^\[[\w.-]{1,80}\]=/;
const KEYWORD = /^(?:if|then|else|elif|fi|do|done|while|until|esac|[!{}])$/;
const DECLARATION = /^(?:export|local|declare|typeset|readonly)$/;
/** Stands for output that the script does not show. */
const UNKNOWN_OUTPUT = '$(…)';

type Redirections = Pick<ShellCommand, 'writes' | 'reads' | 'input' | 'sources' | 'environment' | 'setting'>;

/** What the expansion of one command's words draws on. */
interface Expansion {
  readonly sources: ShellCommand[];
  readonly environment: Set<string>;
  readonly setting: string;
  readonly depth: number;
}

/** A function whose closing brace has not come yet. */
interface Definition {
  readonly name: string;
  readonly start: number;
  readonly braces: number;
  readonly directory: string | undefined;
}

function programName(word: string): string {
  const name = word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1);
  return name.toLowerCase().replace(/\.exe$/, '');
}

function extend(setting: string, words: readonly string[]): string {
  return `${setting} ${words.join(' ')}`.trim().slice(0, MAX_SETTING_CHARACTERS);
}

function valueFrom({ sources, environment }: ShellCommand, items: readonly string[]): Value {
  return { items, source: sources.at(-1), environment };
}

function bracesOpenedBy({ words }: SimpleCommand): number {
  const end = words.findIndex((word) => word.length > 1 || !KEYWORD.test(String(word[0])));
  const keywords = words.slice(0, end < 0 ? undefined : end);
  return keywords.reduce((sum, [word]) => sum + Number(word === '{') - Number(word === '}'), 0);
}

/** In `while read line; do …; done < file`, it is `read` that takes the file. */
function withLoopInput(commands: readonly SimpleCommand[]): SimpleCommand[] {
  let redirects: SimpleCommand['redirects'] = [];
  return commands
    .toReversed()
    .map((command) => {
      const first = command.words[0]?.[0];
      if (first === 'done' && command.redirects.length > 0)
        redirects = command.redirects.filter(({ kind }) => kind !== 'write').slice(0, 1);
      return first === 'while' ? { ...command, redirects: [...command.redirects, ...redirects.splice(0)] } : command;
    })
    .reverse();
}

class Interpreter {
  readonly commands: ShellCommand[] = [];
  readonly budget: ShellBudget = { words: MAX_SHELL_WORDS, isSpent: false };
  private readonly variables = new Variables();
  private readonly functions = new Map<string, () => readonly SimpleCommand[]>();
  private readonly running = new Set<string>();
  /** The files that `exec` opened, by `&3` and so on. */
  private readonly descriptors = new Map<string, string>();
  private directory: string | undefined;
  private previousDirectory: string | undefined;

  constructor(private spareCharacters: number) {}

  script(text: string, setting: string, depth: number): ShellCommand | undefined {
    return this.list(splitCommands(text, this.budget, depth), setting, depth);
  }

  /** Returns the last command, whose output is the list's. A function's body is listed where it stands, too. */
  private list(commands: readonly SimpleCommand[], setting: string, depth: number): ShellCommand | undefined {
    const open: Definition[] = [];
    const outerDirectories: (string | undefined)[] = [];
    let braces = 0;
    let previous: ShellCommand | undefined;
    for (const [index, command] of withLoopInput(commands).entries()) {
      if (command.subshell) {
        if (command.subshell === 'start') outerDirectories.push(this.directory);
        else this.directory = outerDirectories.pop();
        continue;
      }
      if (command.defines) {
        open.push({ name: command.defines, start: index + 1, braces, directory: this.directory });
        this.variables.enter('definition');
        continue;
      }
      previous = this.simple(command, command.isPiped ? previous : undefined, setting, depth);
      braces += bracesOpenedBy(command);
      const definition = open.at(-1);
      if (definition && braces <= definition.braces) {
        open.pop();
        this.variables.leave();
        this.directory = definition.directory;
        this.functions.set(definition.name.toLowerCase(), () => commands.slice(definition.start, index));
      }
    }
    for (const _ of open) this.variables.leave();
    return previous;
  }

  private simple(
    command: SimpleCommand,
    piped: ShellCommand | undefined,
    setting: string,
    depth: number,
  ): ShellCommand {
    const expansion: Expansion = { sources: piped ? [piped] : [], environment: new Set(), setting, depth };
    const argv = command.words.flatMap((word) => this.expand(word, !ASSIGNMENT.test(String(word[0])), expansion));
    const targets = (wanted: Redirect['kind']): string[] =>
      command.redirects.flatMap(({ kind, target, descriptor }) => {
        const files = kind === wanted ? this.expand(target, false, expansion) : [];
        if (argv[0] === 'exec' && descriptor && files[0]) this.descriptors.set(`&${descriptor}`, files[0]);
        return files.flatMap((file) => (/^&\d$/.test(file) ? (this.charged(this.descriptors.get(file)) ?? []) : file));
      });
    const input = targets('text').at(-1) ?? this.outputOf(piped);
    const [writes, reads] = [targets('write'), targets('read')];
    const { sources, environment } = expansion;
    return this.run(argv, { writes, reads, input, sources, environment: [...environment], setting }, depth);
  }

  /** A word such as `/etc/$name` stands once for each item of a loop or an array. */
  private expand(word: Word, splits: boolean, expansion: Expansion): string[] {
    // A function's words are used again at each call.
    if (this.running.size > 0)
      this.spend(word.reduce((sum, piece) => sum + 1 + (typeof piece === 'string' ? piece.length : 0), 1));
    const values = word.map((piece) => this.valueOf(piece, expansion));
    const isOneName = !word.some((piece) => typeof piece === 'string' && /\s/.test(piece));
    const list = isOneName ? values.find((items) => items.length > 1) : undefined;
    return (list ?? ['']).flatMap((item) => {
      const fields = [''];
      for (const [index, piece] of word.entries()) {
        if (this.spareCharacters < 0 && list) return [];
        const isPlain = typeof piece === 'string';
        const items = isPlain || this.spareCharacters >= 0 ? (values[index] ?? []) : [];
        const whole = items === list ? item : items.join(' ');
        const text = isPlain && !list ? whole : (this.charged(whole) ?? UNKNOWN_OUTPUT);
        const [first = '', ...rest] = splits && !isPlain && !piece.isQuoted ? text.split(/\s+/) : [text];
        fields[fields.length - 1] += first;
        for (const field of rest) fields.push(field);
      }
      return fields;
    });
  }

  private valueOf(piece: Piece, { sources, environment, setting, depth }: Expansion): readonly string[] {
    if (typeof piece === 'string') return [piece];
    if ('choices' in piece) return piece.choices;
    if ('commands' in piece) {
      const { directory } = this;
      const source = this.list(piece.commands, setting, depth + 1);
      this.directory = directory;
      if (source) sources.push(source);
      return [this.outputOf(source) ?? UNKNOWN_OUTPUT];
    }
    const value = this.spareCharacters < 0 ? undefined : this.variables.get(piece.variable);
    if (value?.source) sources.push(value.source);
    // A default path counts unless the script shows the value.
    if (piece.fallback?.includes('/') && (!value || /^(?:\$[^/]{1,80})?$/.test(value.items[0] ?? ''))) {
      const items = [piece.fallback.replace(/["']/g, '')];
      if (piece.assigns) this.variables.set(piece.variable, { items, source: undefined, environment: [] }, false);
      return items;
    }
    for (const name of value?.environment ?? [piece.variable]) environment.add(name);
    if (value) this.spend(value.items.length + value.environment.length);
    return value?.items ?? [`$${piece.variable}`];
  }

  private run(words: readonly string[], redirections: Redirections, depth: number): ShellCommand {
    const isPrefix = (word: string, index: number): boolean =>
      [KEYWORD, DECLARATION, ASSIGNMENT].some((form) => form.test(word)) ||
      (word.startsWith('-') && DECLARATION.test(words[index - 1] ?? ''));
    const start = words.findIndex((word, index) => !isPrefix(word, index));
    const assignments = words.slice(0, start < 0 ? undefined : start).filter((word) => ASSIGNMENT.test(word));
    const [first = '', ...args] = start < 0 ? [] : words.slice(start);
    const program = programName(first);
    const command: ShellCommand = {
      ...redirections,
      program,
      args,
      setting: extend(redirections.setting, assignments),
      directory: this.directory,
      embedded: embeddedCode(program, args, redirections.input),
    };
    this.commands.push(command);
    this.remember(command, assignments, words.slice(0, start < 0 ? undefined : start).includes('local'));
    return this.call(command, depth) ?? this.follow(command, depth) ?? command;
  }

  private remember(command: ShellCommand, assignments: readonly string[], isLocal: boolean): void {
    const { program, args, input } = command;
    const lists = new Map<string, string[]>();
    for (const assignment of assignments) {
      const name = assignment.slice(0, assignment.indexOf('='));
      const items = lists.get(name) ?? [];
      lists.set(name, items);
      items.push(assignment.slice(name.length + 1).replace(ARRAY_KEY, ''));
    }
    if (program === 'for' && args[0]) lists.set(args[0], args[1] === 'in' ? args.slice(2) : ['$@']);
    for (const [name, items] of lists) this.variables.set(name, valueFrom(command, items), isLocal);
    const filled = program === 'read' ? args.filter((arg) => /^[A-Za-z_]\w*$/.test(arg)) : [];
    const items = (filled.length === 1 && input?.match(/\S.*/g)) || [UNKNOWN_OUTPUT];
    for (const name of filled) this.variables.set(name, { items, source: command, environment: [] }, false);
    if (/^(?:cd|pushd|popd)$/.test(program)) this.changeDirectory(program === 'popd' ? '-' : (args.at(-1) ?? '~'));
  }

  private changeDirectory(target: string): void {
    const { directory, previousDirectory } = this;
    const isRelative = directory !== undefined && !/^(?:[/~$]|[A-Za-z]:)/.test(target);
    const path = (isRelative ? `${directory}/${target}` : target).slice(0, MAX_SETTING_CHARACTERS);
    this.directory = target === '-' ? previousDirectory : path;
    this.previousDirectory = directory;
  }

  /** Lists a function's body again, with its arguments filled in. */
  private call(command: ShellCommand, depth: number): ShellCommand | undefined {
    const { program, args, setting } = command;
    // A call inside a definition is followed when that function is called.
    if (this.running.has(program) || this.variables.isInDefinition || this.budget.isSpent) return undefined;
    const body = this.functions.get(program)?.();
    if (!body) return undefined;
    this.budget.isSpent ||= depth >= MAX_SHELL_DEPTH;
    if (this.budget.isSpent) return undefined;
    this.running.add(program);
    this.variables.enter('call');
    for (const name of ['@', '*']) this.variables.set(name, valueFrom(command, args), true);
    for (const [index, arg] of args.slice(0, 9).entries())
      this.variables.set(`${index + 1}`, valueFrom(command, [arg]), true);
    const last = this.list(body, setting, depth + 1);
    this.variables.leave();
    this.running.delete(program);
    return last;
  }

  private follow(command: ShellCommand, depth: number): ShellCommand | undefined {
    const inner = innerCommand(command);
    if (!inner) return undefined;
    if (depth >= MAX_SHELL_DEPTH) {
      this.budget.isSpent = true;
      return undefined;
    }
    const setting = extend(command.setting, [command.program, ...inner.own]);
    if ('script' in inner) return this.script(this.charged(inner.script) ?? '', setting, depth + 1);
    if (inner.argv.length === 0) return undefined;
    const appended = command.program === 'xargs' ? (command.input?.trim().split(/\s+/) ?? []) : [];
    const sources = command.program === 'find' ? [command] : command.sources;
    return this.run([...inner.argv, ...appended], { ...command, sources, setting }, depth + 1);
  }

  private outputOf(command: ShellCommand | undefined): string | undefined {
    return command && this.charged(knownOutput(command));
  }

  /** Text that is used again counts against the budget, or `a=$a$a` repeated would grow without end. */
  private charged(text: string | undefined): string | undefined {
    return this.spend(text?.length ?? 0) ? text : undefined;
  }

  private spend(characters: number): boolean {
    this.spareCharacters -= characters;
    this.budget.isSpent ||= this.spareCharacters < 0;
    return this.spareCharacters >= 0;
  }
}

/** Lists the commands that a script would run. Nothing is executed. */
export function readShell(text: string): ShellScript {
  const interpreter = new Interpreter(Math.max(text.length * MAX_GROWTH_FACTOR, MIN_GROWTH_CHARACTERS));
  interpreter.script(text, '', 0);
  return { commands: interpreter.commands, isCutShort: interpreter.budget.isSpent };
}
