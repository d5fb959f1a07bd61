import type { Child } from '../plugin/index.js';
import { ContractError } from './validate.js';

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** A child's bytes, and whether they are all of it. Chunks stop being pulled once `maxBytes` or `shouldStop` is hit. */
export async function readChildContent(
  content: Child['content'],
  maxBytes: number,
  shouldStop: () => boolean,
): Promise<{ bytes: Buffer; isWhole: boolean }> {
  if (typeof content === 'string' || content instanceof Uint8Array) {
    const bytes = typeof content === 'string' ? Buffer.from(content) : asBuffer(content);
    return { bytes, isWhole: bytes.length <= maxBytes };
  }
  if (typeof content !== 'object' || content === null) {
    throw new ContractError("a child's content must be a string, bytes or an iterable of bytes");
  }
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of content) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes || shouldStop()) return { bytes: Buffer.alloc(0), isWhole: false };
  }
  return { bytes: chunks.length === 1 ? asBuffer(chunks[0] as Uint8Array) : Buffer.concat(chunks), isWhole: true };
}
