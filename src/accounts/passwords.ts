import { randomBytes, type ScryptOptions, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import { MB } from '../base/units.js';

/** One of OWASP's settings for scrypt; it needs 32 MB. A hash records its own, so these can be raised. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const HASH_BYTES = 32;

function derive(password: string, salt: Buffer, cost: ScryptOptions): Promise<Buffer> {
  const run = promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt);
  return run(password.normalize('NFKC'), salt, HASH_BYTES, { ...cost, maxmem: 256 * MB });
}

export const randomPassword = (): string => randomBytes(15).toString('base64url');

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const hash = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt.toString('base64'), hash.toString('base64')].join('$');
}

export async function verifyPassword(password: string, stored: string): Promise<boolean> {
  const [, N, r, p, salt = '', hash = ''] = stored.split('$');
  const derived = await derive(password, Buffer.from(salt, 'base64'), { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(hash, 'base64'));
}
