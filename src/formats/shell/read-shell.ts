import { embeddedCode, innerCommand, knownOutput } from './runners.js';
import type { ShellCommand, ShellScript } from './shell-command.js';
import {
  MAX_SHELL_DEPTH,
  MAX_SHELL_WORDS,
  type ShellBudget,
  type SimpleCommand,
  splitCommands,
  type Word,
} from './syntax.js';

/** Variables and nested scripts may add this many times the script's length, and never less than the floor. */
const MAX_GROWTH_FACTOR = 8;
const MIN_GROWTH_CHARACTERS = 65_536;
const MAX_SETTING_CHARACTERS = 512;

const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
const KEYWORD = /^(?:if|then|else|elif|fi|do|done|while|until|esac|[!{}])$/;
const DECLARATION = /^(?:export|local|declare|readonly)$/;
/** Stands for output that the script does not show. */
const UNKNOWN_OUTPUT = '$(…)';

interface Value {
  readonly text: string;
  readonly source: ShellCommand | undefined;
}

type Plumbing = Pick<ShellCommand, 'writes' | 'reads' | 'input' | 'sources' | 'setting'>;

function programName(word: string): string {
  const name = word.slice(Math.max(word.lastIndexOf('/'), word.lastIndexOf('\\')) + 1);
  return name.toLowerCase().replace(/\.exe$/, '');
}

function extend(setting: string, words: readonly string[]): string {
  return `${setting} ${words.join(' ')}`.trim().slice(0, MAX_SETTING_CHARACTERS);
}

class Interpreter {
  readonly commands: ShellCommand[] = [];
  readonly budget: ShellBudget = { words: MAX_SHELL_WORDS, isSpent: false };
  private readonly variables = new Map<string, Value>([['IFS', { text: ' ', source: undefined }]]);
  private directory: string | undefined;

  constructor(private spareCharacters: number) {}

  script(text: string, setting: string, depth: number): ShellCommand | undefined {
    return this.list(splitCommands(text, this.budget, depth), setting, depth);
  }

  /** Returns the last command, whose output is the list's. */
  private list(commands: readonly SimpleCommand[], setting: string, depth: number): ShellCommand | undefined {
    let previous: ShellCommand | undefined;
    for (const command of commands) {
      const piped = command.isPiped ? previous : undefined;
      const sources = piped ? [piped] : [];
      const expand = (word: Word, splits: boolean): string[] => this.expand(word, splits, sources, setting, depth);
      const targets = (kind: string): string[] =>
        command.redirects.filter((each) => each.kind === kind).flatMap((each) => expand(each.target, false));
      const argv = command.words.flatMap((word) => expand(word, !ASSIGNMENT.test(String(word[0]))));
      const input = targets('text').at(-1) ?? this.outputOf(piped);
      previous = this.run(argv, { writes: targets('write'), reads: targets('read'), input, sources, setting }, depth);
    }
    return previous;
  }

  private expand(word: Word, splits: boolean, sources: ShellCommand[], setting: string, depth: number): string[] {
    const fields = [''];
    for (const piece of word) {
      if (typeof piece === 'string') {
        fields[fields.length - 1] += piece;
        continue;
      }
      const variable = 'variable' in piece ? this.variables.get(piece.variable) : undefined;
      const source = 'commands' in piece ? this.list(piece.commands, setting, depth + 1) : variable?.source;
      if (source) sources.push(source);
      const text =
        'variable' in piece
          ? (this.charged(variable?.text) ?? `$${piece.variable}`)
          : (this.outputOf(source) ?? UNKNOWN_OUTPUT);
      const [first = '', ...rest] = splits && !piece.isQuoted ? text.split(/\s+/) : [text];
      fields[fields.length - 1] += first;
      for (const field of rest) fields.push(field);
    }
    return fields;
  }

  private run(words: readonly string[], plumbing: Plumbing, depth: number): ShellCommand {
    const start = words.findIndex((word) => !KEYWORD.test(word) && !DECLARATION.test(word) && !ASSIGNMENT.test(word));
    const assignments = words.slice(0, start < 0 ? undefined : start).filter((word) => ASSIGNMENT.test(word));
    const [first = '', ...args] = start < 0 ? [] : words.slice(start);
    const program = programName(first);
    const command: ShellCommand = {
      ...plumbing,
      program,
      args,
      setting: extend(plumbing.setting, assignments),
      directory: this.directory,
      embedded: embeddedCode(program, args, plumbing.input),
    };
    this.commands.push(command);
    this.remember(command, assignments);
    return this.follow(command, depth) ?? command;
  }

  private remember({ program, args, sources }: ShellCommand, assignments: readonly string[]): void {
    const source = sources.at(-1);
    for (const assignment of assignments) {
      const equals = assignment.indexOf('=');
      this.variables.set(assignment.slice(0, equals), { text: assignment.slice(equals + 1), source });
    }
    if (program === 'for' && args[0]) this.variables.set(args[0], { text: args.slice(2).join(' '), source });
    if (program === 'cd' || program === 'pushd') {
      const target = args.at(-1) ?? '~';
      const isRelative = this.directory !== undefined && !/^(?:[/~$]|[A-Za-z]:)/.test(target);
      this.directory = (isRelative ? `${this.directory}/${target}` : target).slice(0, MAX_SETTING_CHARACTERS);
    }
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
    return this.run([...inner.argv, ...appended], { ...command, setting }, depth + 1);
  }

  private outputOf(command: ShellCommand | undefined): string | undefined {
    return command && this.charged(knownOutput(command));
  }

  /** Text that is used again counts against the budget, or `a=$a$a` repeated would grow without end. */
  private charged(text: string | undefined): string | undefined {
    this.spareCharacters -= text?.length ?? 0;
    if (this.spareCharacters >= 0) return text;
    this.budget.isSpent = true;
    return undefined;
  }
}

/** Lists the commands that a script would run. Nothing is executed. */
export function readShell(text: string): ShellScript {
  const interpreter = new Interpreter(Math.max(text.length * MAX_GROWTH_FACTOR, MIN_GROWTH_CHARACTERS));
  interpreter.script(text, '', 0);
  return { commands: interpreter.commands, isCutShort: interpreter.budget.isSpent };
}
