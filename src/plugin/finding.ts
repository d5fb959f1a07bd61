export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

export const CATEGORIES = [
  'malware', // hostile content, or a sign of it
  'capability', // packing, or what a program is able to do; never blocks
  'vulnerability', // a component with a known flaw; never blocks
  'injection', // instructions aimed at a language model
  'tool-call', // an agent's call with a harmful effect
  'code', // dangerous code inside text
  'sensitive-data', // credentials and personal data; never blocks
] as const;
export type Category = (typeof CATEGORIES)[number];

/** Least first. `info` records a fact and leaves the score alone. */
export const SEVERITIES = ['info', 'low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** How the engine knows: an exact match, a rule of thumb, or a model's opinion. */
export const BASES = ['definite', 'heuristic', 'model'] as const;
export type Basis = (typeof BASES)[number];

/** A range of UTF-16 code units or of bytes; `end` is exclusive. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** The part of `text` that matched. Give the whole text, so that a secret at the excerpt's edge is still masked. */
export interface Quote extends Span {
  readonly text: string;
}

/** A sensitive value, for `redactedPayload`. */
export interface Redaction {
  /** Names the placeholder: `staff-id` gives `<STAFF_ID_1>`. */
  readonly type: string;
  /** Where the value lies in `item.text`. A value that is split has a span for each part. */
  readonly spans: readonly Span[];
  /** Spellings of one value share this, and so a placeholder. Default: the value as it is written. */
  readonly canonical?: string;
}

export interface Vulnerability {
  readonly id: string;
  readonly description: string;
  readonly cvss: number | null;
  readonly references: readonly string[];
  readonly component: string | null;
  readonly version: string | null;
}

/** Only `quote` may hold scanned text: the host masks and shortens it, and stores the other fields as they are. */
export interface Finding {
  /** A stable id, by which an account can mute the finding. */
  readonly rule: string;
  readonly category: Category;
  readonly severity: Severity;
  readonly basis: Basis;
  readonly description: string;
  /** From 0 to 1. The default follows from `basis`. */
  readonly confidence?: number;
  /** Names the underlying fact, such as `download-and-run`. Findings that share it count once, across engines too. */
  readonly evidence?: string;
  readonly quote?: Quote | string;
  /** Where the match lies in `item.text`, or in `item.bytes` when the item is not text. */
  readonly span?: Span;
  /** Who wrote the rule. */
  readonly author?: string;
  /** Listed in the result's `cveFindings`. */
  readonly vulnerabilities?: readonly Vulnerability[];
  readonly details?: { readonly [key: string]: Json | undefined };
}
