import type { Content } from 'sallyport/formats';
import { measureBytes } from '#formats';

/** In bits a byte. Machine code stays below 7; compressed and encrypted data come close to 8. */
export const DENSE_ENTROPY = 7.2;
const MIN_OPAQUE_BYTES = 4096;
const OPAQUE_ENTROPY = 7.8;

/** Whether a range is large, and compressed or encrypted throughout. */
export function isOpaque(content: Content, start: number, end: number): boolean {
  return end - start >= MIN_OPAQUE_BYTES && content.parse(measureBytes).entropy(start, end) >= OPAQUE_ENTROPY;
}
