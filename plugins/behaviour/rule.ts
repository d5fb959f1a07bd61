import type { Severity } from 'sallyport/plugin';

export type Tactic =
  | 'injection'
  | 'persistence'
  | 'credential-theft'
  | 'surveillance'
  | 'anti-analysis'
  | 'defence-evasion'
  | 'impact'
  | 'remote-control';

/** Things that a program may show. It meets the need by showing one of them, or `atLeast` that many. */
export interface Need {
  /** Functions, without the `A` or `W` of Windows; for .NET, `Type::Member`. */
  readonly calls?: readonly string[];
  /** Found inside any string, in any case. Five characters or more. */
  readonly strings?: readonly string[];
  readonly atLeast?: number;
}

/** What a program that the tests build imports and says. */
export interface Example {
  readonly calls?: readonly string[];
  readonly strings?: readonly string[];
}

export interface Capability {
  readonly id: string;
  /** Completes "The program is able to". */
  readonly reason: string;
  readonly tactic: Tactic;
  /** MITRE ATT&CK technique ids. */
  readonly attack: readonly string[];
  /** `info` for what many ordinary programs do, `low` for what some do, `medium` for what few do. */
  readonly severity: Severity;
  readonly evidence?: string;
  /** All have to be met. */
  readonly needs: readonly Need[];
  /** The first is flagged, and the second is not. */
  readonly examples: readonly [Example, Example];
}
