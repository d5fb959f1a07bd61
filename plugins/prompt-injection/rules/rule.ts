import type { Severity } from 'sallyport/plugin';

export type AttackCategory =
  | 'instruction-override'
  | 'role-hijack'
  | 'prompt-extraction'
  | 'forged-delimiter'
  | 'exfiltration'
  | 'embedded-instruction';

export interface Rule {
  readonly id: string;
  readonly category: AttackCategory;
  readonly severity: Severity;
  readonly reason: string;
  /** For a wording that a user may use, the speakers from whom it is an attack. Default: all. */
  readonly onlyIn?: readonly ('data' | 'definition')[];
  /** Global, and written for lower-case text. Every repetition is bounded, which keeps it linear. */
  readonly pattern: RegExp;
  readonly matches: readonly string[];
  readonly passes: readonly string[];
}

/** A group of alternatives, each of which may itself list several with `|`. */
export function anyOf(...alternatives: readonly string[]): string {
  return `(?:${alternatives.join('|')})`;
}

/** Up to `count` words of the same sentence, with the spaces around them. */
export function words(count: number): string {
  return String.raw`[,:]? (?:[^\s*_.!?;]{1,24} ){0,${count}}?`;
}

/** Up to `count` characters of the same sentence. */
export function within(count: number): string {
  return String.raw`[^.!?。！？\n]{0,${count}}?`;
}

/** Compiles alternatives in which a space stands for any short run of white space, or of Markdown emphasis. */
export function phrases(...alternatives: readonly string[]): RegExp {
  const source = alternatives.join('|').normalize('NFKC');
  return new RegExp(source.replaceAll(' ', String.raw`[\s*_]{1,12}`).replaceAll("'", "['’]"), 'g');
}
