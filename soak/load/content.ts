import { hash } from 'node:crypto';
import { KB } from '../../src/base/units.js';
import { EICAR } from '../../test/support/eicar.js';
import type { Content } from '../ledger.js';
import type { Random } from '../random.js';
import type { Turn } from './actor.js';

const WORDS = 'the pump in hall four ran well and its valve stayed shut all night while water rose slowly'.split(' ');

export const prose = (random: Random, words: number): string =>
  Array.from({ length: words }, () => random.pick(WORDS)).join(' ');

export const sha256Of = (content: Buffer | string): string => hash('sha256', content);

/** Mostly small and harmless, sometimes large enough to be spooled, and sometimes the EICAR test file. */
export function newFile({ random, token }: Turn): Content & { readonly content: Buffer } {
  const isMalicious = random.oneIn(10);
  const size = random.oneIn(6) ? random.between(257 * KB, 600 * KB) : random.between(100, 8 * KB);
  const content = isMalicious ? EICAR : Buffer.alloc(size, `${token}: ${prose(random, 40)}.\n`);
  return { name: `${token}.txt`, sha256: sha256Of(content), isMalicious, content };
}
