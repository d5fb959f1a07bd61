// Signatures that are one digest: of a file (.hdb, .fp), of a PE section (.mdb) or of a PE's imports (.imp).
//
//   digest:size:name[:lowest level[:highest level]]      An .mdb has the size first. A size of * is any.
import type { HashAlgorithm } from 'sallyport/formats';
import { isForThisLevel, NOT_UNDERSTOOD, OTHER_LEVEL } from './levels.js';
import type { HashKind } from './store/layout.js';

const DIGEST_FIRST = /^([\da-f]{32,64}):(\d{1,12}|\*):([^:]{1,1000})(?::(\d{0,9})(?::(\d{0,9}))?)?$/i;
const SIZE_FIRST = /^(\d{1,12}|\*):([\da-f]{32,64}):([^:]{1,1000})(?::(\d{0,9})(?::(\d{0,9}))?)?$/i;
const ALGORITHMS: Readonly<Record<number, HashAlgorithm>> = { 32: 'md5', 40: 'sha1', 64: 'sha256' };

export interface HashSignature {
  readonly algorithm: HashAlgorithm;
  readonly hex: string;
  readonly size: number | undefined;
  /** The line without its digest, which is stored as the record's key. */
  readonly label: string;
}

/** A string is the reason to skip it. */
export function parseHashSignature(kind: HashKind, line: string): HashSignature | string {
  const isSizeFirst = kind === 'mdb';
  const [, first = '', second = '', , lowest, highest] = (isSizeFirst ? SIZE_FIRST : DIGEST_FIRST).exec(line) ?? [];
  const hex = isSizeFirst ? second : first;
  const size = isSizeFirst ? first : second;
  const algorithm = ALGORITHMS[hex.length];
  if (!algorithm) return NOT_UNDERSTOOD;
  if (!isForThisLevel(lowest, highest)) return OTHER_LEVEL;
  return { algorithm, hex, size: size === '*' ? undefined : Number(size), label: line.replace(hex, '') };
}

export const nameInLabel = (label: string): string => label.split(':')[2] as string;

export const lineOfLabel = (label: string, hex: string): string => label.replace(/(^|:):/, `$1${hex}:`);
