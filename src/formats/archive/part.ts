// What every reader of a container yields.

/** Read before each member, since both change as a scan goes on. An engine's context is one. */
export interface UnpackBudget {
  readonly maxChildBytes: number;
  readonly timeIsUp: boolean;
}

/** What a container says of a member. The plugin contract's `Child` describes the fields. */
export interface MemberFacts {
  /** Marks what is no file: the container's readable text, or code that it would run. */
  readonly role?: 'text' | 'code';
  readonly type?: string;
  readonly charset?: string;
  readonly origin?: 'attachment' | 'body' | 'appended';
  readonly siblings?: readonly string[];
}

export type Part =
  | ({ readonly kind: 'member'; readonly name: string; readonly bytes: Buffer } & MemberFacts)
  /** Something that could not be read: the named member, or else the container. */
  | { readonly kind: 'gap'; readonly reason: string; readonly name?: string }
  /** A member that used up `maxChildBytes` and went on. `start` is how it begins. */
  | { readonly kind: 'oversize'; readonly name: string; readonly start: Buffer };

/** How much of an oversize member is kept. */
export const OVERSIZE_START_BYTES = 1024 * 1024;
/** Readers list no more than this, which is above any scan's own limit. */
export const MAX_ENTRIES = 250_000;

export const REASONS = {
  encrypted: 'it is encrypted',
  damaged: 'it is corrupt',
  truncated: 'it is cut short',
  unsupported: 'its compression method is not supported',
  'too-large': 'it would unpack to more than the size budget allows',
  'too-slow': 'it does not unpack in the time allowed',
  'too-many': `it has more than ${MAX_ENTRIES} entries`,
} as const;
export type Problem = keyof typeof REASONS;

export const member = (name: string, bytes: Buffer, facts?: MemberFacts): Part => ({
  kind: 'member',
  name,
  bytes,
  ...facts,
});
export const gap = (problem: Problem, name?: string): Part => ({ kind: 'gap', reason: REASONS[problem], name });

/** A member's bytes. With a problem, they are what could be recovered. */
export interface Unpacked {
  readonly bytes: Buffer;
  readonly problem?: Problem;
}

export function* partsOf(name: string, { bytes, problem }: Unpacked, facts?: MemberFacts): Generator<Part> {
  if (problem === 'too-large') {
    yield { kind: 'oversize', name, start: bytes };
    return;
  }
  if (problem) yield gap(problem, name);
  if (!problem || bytes.length > 0) yield member(name, bytes, facts);
}

const MIN_STRAY_BYTES = 32;
const ZEROS = Buffer.alloc(4096);

export function isAllZero(bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; at += ZEROS.length) {
    const length = Math.min(ZEROS.length, bytes.length - at);
    if (bytes.compare(ZEROS, 0, length, at, at + length) !== 0) return false;
  }
  return true;
}

/** Bytes that belong to no member, unless they are mere padding. */
export function* strayData(name: string, bytes: Buffer): Generator<Part> {
  if (bytes.length >= MIN_STRAY_BYTES && !isAllZero(bytes)) yield member(name, bytes, { origin: 'appended' });
}

export const TRAILING_DATA = '(trailing data)';
