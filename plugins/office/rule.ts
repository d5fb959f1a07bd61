import type { Severity } from 'sallyport/plugin';

export interface Verdict {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  readonly evidence?: string;
}

export interface Examples<Subject> {
  readonly found: readonly Subject[];
  readonly passed: readonly Subject[];
}
