import type { ShellCommand, SqlStatement } from '#formats';
import type { CodeCall } from '../code/values.js';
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
  readonly code?: CodeCall;
}

export interface ActionList {
  readonly actions: Action[];
  /** The texts that were read as shell or as code. */
  readonly scripts: string[];
  /** A limit was reached, so there may be more actions. */
  isCutShort: boolean;
}

const MAX_FLOW_ACTIONS = 200;

export type Language = 'shell' | 'code' | 'sql';

/** A shell script or a piece of code, which may run text in another language. */
export interface Script {
  readonly text: string;
  /** The `setting` of its actions. */
  readonly setting: string;
  /** It lies inside so many other scripts that its calls are not read. */
  readonly isTooDeep: boolean;
  /** Adds the actions of a text that this script runs. */
  addEmbedded(language: Language, text: string, setting: string): void;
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

/** Remembers a fact about each action, since the output of one may reach thousands of others. */
export function cached<Fact>(factOf: (action: Action) => Fact): (action: Action) => Fact {
  const known = new WeakMap<Action, Fact>();
  return (action) => {
    if (!known.has(action)) known.set(action, factOf(action));
    return known.get(action) as Fact;
  };
}

/** The action, and every action whose output reaches it. */
export function flowInto(action: Action): Action[] {
  const flow = new Set([action]);
  for (const { sources } of flow) {
    for (const source of sources) if (flow.size < MAX_FLOW_ACTIONS) flow.add(source);
  }
  return [...flow];
}

/** A command as one lower-case line, for rules about one program's options. Empty for other actions. */
export function commandLine({ command }: Action): string {
  return command ? [command.program, ...command.args].join(' ').toLowerCase() : '';
}
