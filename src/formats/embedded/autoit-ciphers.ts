// The two key streams with which AutoIt masks the files in a compiled script. The keys are fixed, or in the file.

/** Gives the next byte of a key stream. */
export type KeyStream = () => number;

const TWISTER_WORDS = 624;
const TWISTER_MIDDLE = 397;

/** MT19937, for the format EA05. */
export function twisterStream(seed: number): KeyStream {
  const state = new Uint32Array(TWISTER_WORDS);
  const word = (index: number): number => state[index % TWISTER_WORDS] as number;
  state[0] = seed;
  for (let index = 1; index < TWISTER_WORDS; index++) {
    state[index] = Math.imul(0x6c078965, word(index - 1) ^ (word(index - 1) >>> 30)) + index;
  }
  let next = 0;
  return () => {
    const mixed = (word(next) & 0x80000000) | (word(next + 1) & 0x7fffffff);
    let value = word(next + TWISTER_MIDDLE) ^ (mixed >>> 1) ^ (mixed & 1 ? 0x9908b0df : 0);
    state[next] = value;
    next = (next + 1) % TWISTER_WORDS;
    value ^= value >>> 11;
    value ^= (value << 7) & 0x9d2c5680;
    value ^= (value << 15) & 0xefc60000;
    return ((value ^ (value >>> 18)) >>> 1) & 0xff;
  };
}

const RANROT_WORDS = 17;
const RANROT_LAG = 10;
const RANROT_WARM_UP = 9;

const rotateLeft = (value: number, bits: number): number => (value << bits) | (value >>> (32 - bits));

/** RANROT, for the format EA06. */
export function ranrotStream(seed: number): KeyStream {
  const state = new Uint32Array(RANROT_WORDS);
  for (let index = 0; index < RANROT_WORDS; index++) state[index] = 1 - Math.imul(state[index - 1] ?? seed, 0x53a9b4fb);
  let at = 0;
  const step = (): number => {
    const value =
      rotateLeft(state[at] as number, 9) + rotateLeft(state[(at + RANROT_LAG) % RANROT_WORDS] as number, 13);
    state[at] = value;
    at = (at + RANROT_WORDS - 1) % RANROT_WORDS;
    return value;
  };
  for (let round = 0; round < RANROT_WARM_UP; round++) step();
  return () => {
    step();
    return step() >>> 24;
  };
}
