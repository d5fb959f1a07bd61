export type SecretKind = 'credential' | 'financial' | 'national-id';

/** Where a secret lies in a text, in UTF-16 code units; `end` is exclusive. */
export interface SecretMatch {
  readonly start: number;
  readonly end: number;
  /** A stable id, such as `github-token` or `credit-card`. */
  readonly type: string;
  /** The type in words. */
  readonly label: string;
  readonly kind: SecretKind;
  /** From 0 to 1. A failed checksum lowers it. */
  readonly confidence: number;
}

export const CONFIDENCE = { checksum: 0.99, shape: 0.9, context: 0.7, doubtful: 0.5 } as const;
