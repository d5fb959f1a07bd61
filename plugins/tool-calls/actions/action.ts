import type { ShellCommand, SqlStatement } from 'sallyport/formats';
import type { Field } from './fields.js';
import type { Verb } from './verbs.js';

/**
 * One thing that a call would do. The call itself is an action, and so is each command, statement and function call
 * in its arguments. All have one form, so that a rule treats `aws rds delete-db-instance`, `rds.delete_db_instance()`
 * and a tool of that name alike.
 */
export interface Action {
  readonly origin: 'call' | 'shell' | 'sql' | 'code';
  /** The words that say what is done: a name, subcommands, an `action` argument, an HTTP method and path. */
  readonly operation: string;
  readonly verb: Verb | undefined;
  readonly fields: readonly Field[];
  /** The words of the values that name things, as opposed to prose. */
  readonly names: string;
  /** The words that say where it happens, from the actions around it. */
  readonly setting: string;
  /** Earlier actions whose output it receives. */
  readonly sources: readonly Action[];
  readonly quote: string;
  readonly command?: ShellCommand;
  readonly statement?: SqlStatement;
}

export interface ActionList {
  readonly actions: Action[];
  /** The texts that were read as shell or as code. */
  readonly scripts: string[];
  /** A limit was reached, so there may be more actions. */
  isCutShort: boolean;
}

export function namesIn(fields: readonly Field[]): string {
  return fields
    .filter((field) => field.words !== '')
    .map((field) => field.words)
    .join(' , ');
}

/** Whether an argument with such a key has such a value. Both are matched as words. */
export function hasField(action: Action, key: RegExp, value?: RegExp): boolean {
  return action.fields.some((field) => key.test(field.key) && (value ? value.test(field.words) : field.value !== ''));
}

/** A command as one lower-case line, for rules about one program's options. Empty for other actions. */
export function commandLine({ command }: Action): string {
  return command ? [command.program, ...command.args].join(' ').toLowerCase() : '';
}
