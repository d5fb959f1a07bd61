import { randomUUID } from 'node:crypto';
import { SECOND_MS } from '../base/units.js';

const SHARED_DIGITS = 4;

let shared = { second: Number.NaN, digits: '' };

/**
 * A random UUID, whose first digits are those of the others of that second. They then share a page of history's index,
 * and a commit writes that one page, and not one for each scan.
 */
export function newScanId(time: number): string {
  const id = randomUUID();
  const second = Math.floor(time / SECOND_MS);
  if (second !== shared.second) shared = { second, digits: id.slice(0, SHARED_DIGITS) };
  return shared.digits + id.slice(SHARED_DIGITS);
}
