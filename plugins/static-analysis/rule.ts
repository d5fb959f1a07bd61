import type { Content } from 'sallyport/formats';
import type { Severity } from 'sallyport/plugin';

/** A section or segment of a program that the tests build. */
export interface PartSketch {
  readonly name?: string;
  /** Some of `r`, `w` and `x`. */
  readonly access: string;
  readonly fill?: 'plain' | 'random' | 'none';
}

/** How an example differs from a small ordinary program. */
export interface Sketch {
  readonly parts?: readonly PartSketch[];
  /** The index of the part in which it starts. Beyond the last, it starts in none. */
  readonly entry?: number;
  readonly imports?: readonly string[];
  readonly overlay?: 'plain' | 'random';
  readonly signature?: 'matching' | 'stale';
  readonly dotNetTypes?: readonly string[];
  readonly interpreter?: string;
  /** Bytes to overwrite, by offset. */
  readonly patch?: Readonly<Record<number, readonly number[]>>;
}

export interface Rule<File> {
  readonly id: string;
  readonly reason: string;
  readonly severity: Severity;
  readonly evidence?: string;
  applies(file: File, content: Content): boolean;
  /** The first is flagged, and the second is not. */
  readonly examples: readonly [Sketch, Sketch];
}

export const CODE: PartSketch = { name: '.text', access: 'rx' };
export const DATA: PartSketch = { name: '.data', access: 'rw' };
