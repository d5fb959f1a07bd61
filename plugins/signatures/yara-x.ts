// The only file that knows the native binding.
import { createRequire } from 'node:module';
import type * as Binding from '@litko/yara-x';

/** The external variables that public rule sets expect. */
export type Variables = Record<'filename' | 'filepath' | 'extension' | 'filetype' | 'owner', string>;

export interface PatternMatch {
  readonly identifier: string;
  readonly offset: number;
  readonly length: number;
}

export interface RuleMatch {
  readonly ruleIdentifier: string;
  readonly matches: readonly PatternMatch[];
}

export interface CompiledRules {
  scan(bytes: Buffer, variables?: Variables): readonly RuleMatch[];
}

export interface CompileError {
  readonly line: number | undefined;
  readonly message: string;
}

const OPTIONS: Binding.CompilerOptions = {
  defineVariables: { filename: '', filepath: '', extension: '', filetype: '', owner: '' } satisfies Variables,
  relaxedReSyntax: true,
  enableIncludes: false,
};

let loaded: typeof Binding | undefined;

export function binding(): typeof Binding {
  loaded ??= createRequire(import.meta.url)('@litko/yara-x') as typeof Binding;
  return loaded;
}

/** The binding turns text that reads as an integer or a boolean into one, and then refuses it as the wrong type. */
function keepAsText(variables: Variables): Record<string, string> {
  const entries = Object.entries(variables);
  return Object.fromEntries(entries.map(([name, text]) => [name, text.replace(/^([+-]?\d+|true|false)$/i, '$1 ')]));
}

export function compile(source: string, maxMatchesPerPattern: number): CompiledRules {
  const rules: Binding.YaraX = binding().compile(source, OPTIONS);
  rules.setMaxMatchesPerPattern(maxMatchesPerPattern);
  return { scan: (bytes, variables) => rules.scan(bytes, variables && keepAsText(variables)) };
}

/** The compiler's errors, each cut from a drawing of the source down to one line. */
export function findErrors(source: string): CompileError[] {
  return binding()
    .validate(source, OPTIONS)
    .errors.map(({ message }) => {
      const title = /^error\[\w+\]: (.*)/.exec(message)?.[1] ?? message;
      const label = /^[ |]*\^+ (.+)$/m.exec(message)?.[1];
      const line = /--> line:(\d+):/.exec(message)?.[1];
      return { line: line ? Number(line) : undefined, message: label ? `${title}: ${label}` : title };
    });
}
