import { createDecipheriv, createHash } from 'node:crypto';

export const digest = (algorithm: string, ...parts: Buffer[]): Buffer =>
  createHash(algorithm).update(Buffer.concat(parts)).digest();

/** OpenSSL 3 leaves RC4 out by default. */
export function rc4(key: Uint8Array, data: Buffer): Buffer {
  const state = new Uint8Array(256);
  for (let index = 0; index < 256; index++) state[index] = index;
  const swap = (first: number, second: number): number => {
    const held = state[first] as number;
    state[first] = state[second] as number;
    state[second] = held;
    return (held + (state[first] as number)) & 255;
  };
  for (let first = 0, second = 0; first < 256; first++) {
    second = (second + (state[first] as number) + (key[first % key.length] as number)) & 255;
    swap(first, second);
  }
  const output = Buffer.allocUnsafe(data.length);
  for (let at = 0, second = 0; at < data.length; at++) {
    const first = (at + 1) & 255;
    second = (second + (state[first] as number)) & 255;
    output[at] = (data[at] as number) ^ (state[swap(first, second)] as number);
  }
  return output;
}

/** AES without padding: CBC, or ECB when there is no vector. A last block that is not whole is dropped. */
export function decryptBlocks(key: Buffer, vector: Buffer | null, blocks: Buffer): Buffer {
  return createDecipheriv(`aes-${key.length * 8}-${vector ? 'cbc' : 'ecb'}`, key, vector)
    .setAutoPadding(false)
    .update(blocks);
}
