/** What dangerous code does. These are also the evidence keys by which engines count one fact once. */
export type CodeEvidence =
  | 'download-and-run'
  | 'reverse-shell'
  | 'decode-and-evaluate'
  | 'mass-deletion'
  | 'webshell'
  | 'credential-theft'
  | 'fork-bomb';

/** The text around a match, for checks that a pattern cannot make. */
export interface MatchedCode {
  /** The rest of the first part's line, before it. */
  readonly before: string;
  /** From the first part up to the last. */
  readonly between: string;
  /** The last part, and the rest of its line. */
  readonly last: string;
}

export interface BehaviourRule {
  readonly id: string;
  readonly evidence: CodeEvidence;
  readonly description: string;
  /** These must follow one another. Case is ignored. The first begins with a literal, and `reach` gives the gaps. */
  readonly parts: readonly [RegExp, ...RegExp[]];
  /** Where the later parts may lie: on the same line (the default), or in the lines that follow. */
  readonly reach?: 'line' | 'nearby';
  readonly confirm?: (code: MatchedCode) => boolean;
  /** A `¦` is dropped before the test runs; it keeps virus scanners from flagging this source. */
  readonly matches: readonly string[];
  readonly passes: readonly string[];
}

/** Whether the variable that the first part is assigned to is what the last part is given. */
export function passesVariable({ before, last }: MatchedCode): boolean {
  const name = /([A-Za-z_]\w{0,40}) {0,4}=(?!=)[^=;]{0,60}$/.exec(before)?.[1];
  return name !== undefined && last.slice(0, 60).split(/\W+/).slice(1, 4).includes(name);
}

/** Whether the last part names a file or variable that the download named. */
export function runsSameFile({ between, last }: MatchedCode): boolean {
  const named = new Set(between.split(/[^\w.$-]+/));
  const operands = last.replace(/^[\s;&|]*(?:sudo )?(?:[a-z][\w.-]{0,20}[ (])?[\s["']*(?:-\w+ )?/i, '');
  const path = /^[^\s;&|"'`),]+/.exec(operands)?.[0] ?? '';
  const file = path.split(/[/\\]/).at(-1) ?? '';
  return file !== '' && named.has(file);
}

export const PIPE_TO_INTERPRETER =
  /(?<!\|)\|\s{0,8}(?:(?:sudo|env|busybox|-u \w{1,32}|-\w{1,8}|\w{1,32}=\S{0,64}) ){0,4}(?:\/usr)?(?:\/bin\/)?(?:(?:ba|z|da|k|a)?sh(?![\w.-]| \|| -n)|\$SHELL\b|(?:python[\d.]{0,4}|perl|ruby|node|php|pwsh|powershell)(?= {0,2}(?:$|-(?![\w-])|[\r\n;&"'`)])))/;
export const EVALUATES = /(?<![\w.$])(?:exec|eval|new Function|(?:window|globalThis)\.eval|vm\.runIn\w{1,12})\s{0,4}\(/;
export const INVOKE_EXPRESSION =
  /\b(?:iex|invoke-expression)\b|\[(?:(?:system\.)?management\.automation\.)?scriptblock\]::create/;

/** Whether the last part lies among the arguments of the call that the first part opens. */
export function isStillOpen({ between }: MatchedCode): boolean {
  let depth = 0;
  for (const character of between) {
    if (character === '(') depth++;
    else if (character === ')' && --depth === 0) return false;
  }
  return true;
}

/**
 * Whether PowerShell evaluates what the last part yields. Scripts often make a script block of a command that they
 * spell out in a string, so there the last part must be an argument itself, or be substituted into the string.
 */
export function evaluatesResult(code: MatchedCode): boolean {
  if (!code.between.startsWith('[')) return true;
  const between = code.between.replace(/'[^']*'|"[^"]*"/g, '');
  const quoteAt = between.search(/["']/);
  if (quoteAt < 0) return isStillOpen({ ...code, between });
  const substitutions = between[quoteAt] === '"' ? between.slice(quoteAt).split('$(').slice(1) : [];
  return substitutions.some((rest) => isStillOpen({ ...code, between: `(${rest}` }));
}
