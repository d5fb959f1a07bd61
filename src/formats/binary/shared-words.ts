/** A table of 32-bit words, of which the threads of a host hold one copy. */
export const sharedWords = (count: number): Int32Array => new Int32Array(new SharedArrayBuffer(count * 4));
