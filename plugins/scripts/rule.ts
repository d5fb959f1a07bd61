import type { Severity } from 'sallyport/plugin';

export interface ScriptRule {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  readonly evidence?: string;
  /** The type ids that it applies to. */
  readonly languages: readonly string[];
  /** The rarest sign. It is searched for first, and quoted. */
  readonly sign: RegExp;
  /** Each of these must hold for the code around the sign. */
  readonly nearby?: readonly { test(code: string): boolean }[];
  /** A `¦` is dropped before the test runs; it keeps virus scanners from flagging this source. */
  readonly examples: { readonly found: readonly string[]; readonly passed: readonly string[] };
}

/** Scripts that Windows runs. Each often holds a command line in another of them. */
export const WINDOWS = ['powershell', 'batch', 'vbscript', 'vba'];
export const SCRIPT_HOST = ['javascript', 'vbscript', 'vba', 'asp'];

/** How far around a sign its companions may lie, so that unrelated parts of a large bundle do not add up. */
const REACH_CHARACTERS = 1500;

export function findRule({ sign, nearby = [] }: ScriptRule, code: string): RegExpExecArray | undefined {
  sign.lastIndex = 0;
  for (let match = sign.exec(code); match; match = sign.exec(code)) {
    const around = code.slice(Math.max(0, match.index - REACH_CHARACTERS), match.index + REACH_CHARACTERS);
    if (nearby.every((companion) => companion.test(around))) return match;
    // Signs close together have much the same code around them; skipping them keeps the search linear.
    sign.lastIndex = Math.max(sign.lastIndex, match.index + REACH_CHARACTERS / 8);
  }
  return undefined;
}
