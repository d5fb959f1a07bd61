// What the model sees of a script: shares of characters, kinds of words and pairs of characters, counted in one pass
// over a few windows. Training calls this same code, so a change here means training again.
import { instantiate, type WasmMemory } from '#formats';

const WINDOWS = 6;
const WINDOW_CHARACTERS = 1024;

const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
/** Each punctuation mark is a class of its own, and these are the classes 32 to 37. */
const OTHER_CLASSES = [/[a-z]/, /[A-Z]/, /\d/, /[ \t\r]/, /\n/, /./s];
const CLASS_COUNT = PUNCTUATION.length + OTHER_CLASSES.length;

function classOf(character: string): number {
  if (PUNCTUATION.includes(character)) return PUNCTUATION.indexOf(character);
  return PUNCTUATION.length + OTHER_CLASSES.findIndex((pattern) => pattern.test(character));
}

/** Neighbouring classes that are counted. `a` stands for a letter and `0` for a digit. */
const PAIRS = [
  '\\a',
  '\\0',
  "['",
  '["',
  '](',
  '][',
  '.a',
  '^a',
  '`a',
  '$a',
  '%a',
  'a%',
  '(0',
  '0)',
  '0,',
  '[]',
  "''",
  '""',
  '){',
  '"+',
  "'+",
  '"&',
  "'.",
  '{0',
  '=0',
  ':~',
  '[0',
  '0^',
];
const classesOf = (sign: string): number[] => (sign === 'a' ? ['a', 'A'] : [sign]).map(classOf);

const WORD_GROUPS = [
  'eval exec execute executeglobal iex assert compile',
  'chr chrw char fromcharcode',
  'charcodeat parseint ord asc mid xor bxor',
  'atob b64decode b85decode base64_decode frombase64string gzinflate gzuncompress decompress unescape fromhex str_rot13',
  'join strreverse strrev reverse split replace',
  'if else return for while then end in not',
  'this self the of to is a',
  'function def sub var const let set',
  'true false null none length',
];

/** The letters that often follow each letter in English and in names made from it. */
const USUAL_SUCCESSORS =
  'bcdgiklmnprstuvwxy aeijlorsuy acehiklortu adeilorsuy acdefglmnpqrstvwxy aefilortu aeghilnorsu aeiortu ' +
  'abcdefglmnoprstvxz aeosu aeis adefilostuy abeimopsu acdefgiklnostuvy abcdfgiklmnoprstuvw aehiloprtuy u ' +
  'acdegiklmnorstuvy acehiklopstuy acehilmoprstuy abcdefgilmnprst aeio aehinor acept elmnopst aei';

/** Where the runs of counts start, which lie as the features do. Those of the classes come first. */
const PAIR_COUNTS = 38;
/** After the pairs, from 66, come the characters in words of seven ranges of length. */
const GROUPS = 73;
/**
 * After the groups, from 82, come kinds of words: numbers, hexadecimal numbers and names, mixed, unpronounceable (new,
 * repeated), in jumbled case, of few letters, distinct.
 */
const UNUSUAL_LETTER_PAIRS = 91;
const WORDS = 92;
const LONGEST_LINE = 93;
const LETTER_PAIRS = 94;
export const FEATURE_COUNT = 96;
/** The last two features are no shares, but the words in these groups. */
const EVALUATING_WORDS = GROUPS;
const DECODING_WORDS = GROUPS + 3;

/** native/obfuscation-features.wat */
interface Kernel {
  readonly memory: WasmMemory;
  addToGroup(length: number, count: number): void;
  reset(): void;
  divide(from: number, to: number, total: number): void;
  countWindow(length: number): number;
}
const ADDRESSES = {
  usualPairs: 0x80,
  wordBits: 0x480,
  counts: 0xc00,
  features: 0xe00,
  window: 0x2000,
  classPairs: 0x10000,
};
const TALLIES = { letterPair: 1, unusualPair: 1 << 6, caseChange: 1 << 12, digitChange: 1 << 18 };
const IN_WORD = 1 << 31;
const [SMALL, CAPITAL, DIGIT] = [...'aA0'].map(classOf);

const isLetter = (kind: number): boolean => kind === SMALL || kind === CAPITAL;

function talliesOf(first: number, second: number): number {
  // A capital after a small letter starts another word, so the two make no pair.
  if (first === SMALL && second === CAPITAL) return TALLIES.caseChange;
  if (isLetter(first) && isLetter(second)) return TALLIES.letterPair + TALLIES.unusualPair;
  return (first === DIGIT) === (second === DIGIT) ? 0 : TALLIES.digitChange;
}

interface Counter {
  readonly kernel: Kernel;
  readonly memory: Buffer;
  readonly counts: Int32Array;
  readonly features: Float32Array;
}

function createCounter(): Counter {
  const kernel = instantiate<Kernel>('obfuscation-features');
  const memory = Buffer.from(kernel.memory.buffer);
  const wordBits = new Int32Array(memory.buffer, ADDRESSES.wordBits, 128);
  for (let code = 0; code < 128; code++) {
    const character = String.fromCharCode(code);
    const kind = classOf(character);
    memory[code] = kind;
    if (/\w/.test(character)) wordBits[code] = IN_WORD | (Number(isLetter(kind)) << (code & 31));
  }
  for (const [first, successors] of USUAL_SUCCESSORS.split(' ').entries()) {
    for (const second of Buffer.from(successors))
      memory[ADDRESSES.usualPairs + (first + 1) * 32 + (second & 31)] = TALLIES.unusualPair;
  }
  // All other pairs go to a count that nothing reads.
  const countOfPair = new Uint8Array(CLASS_COUNT * CLASS_COUNT).fill(FEATURE_COUNT);
  for (const [index, [first = '', second = '']] of PAIRS.entries()) {
    for (const row of classesOf(first))
      for (const column of classesOf(second)) countOfPair[row * CLASS_COUNT + column] = PAIR_COUNTS + index;
  }
  const classPairs = new Int32Array(memory.buffer, ADDRESSES.classPairs);
  countOfPair.forEach((count, pair) => {
    classPairs[pair] = (count << 24) | talliesOf(Math.floor(pair / CLASS_COUNT), pair % CLASS_COUNT);
  });
  for (const [group, words] of WORD_GROUPS.entries()) {
    for (const word of words.split(' ')) {
      memory.write(word, ADDRESSES.window, 'utf16le');
      kernel.addToGroup(word.length, GROUPS + group);
    }
  }
  return {
    kernel,
    memory,
    counts: new Int32Array(memory.buffer, ADDRESSES.counts, FEATURE_COUNT),
    features: new Float32Array(memory.buffer, ADDRESSES.features, FEATURE_COUNT),
  };
}

let counter: Counter | undefined;

/** Reads at most six windows of 1,024 characters: the first, the last, and others evenly between. */
export function extractFeatures(text: string): Float32Array {
  counter ??= createCounter();
  const { kernel, memory, counts, features } = counter;
  const windows = text.length <= WINDOWS * WINDOW_CHARACTERS ? 1 : WINDOWS;
  const length = windows === 1 ? text.length : WINDOW_CHARACTERS;
  let longestLine = 0;
  kernel.reset();
  for (let index = 0; index < windows; index++) {
    const start = Math.floor(((text.length - length) * index) / (WINDOWS - 1));
    memory[ADDRESSES.window + 2 * length] = 0;
    memory.write(text.slice(start, start + length + 1), ADDRESSES.window, 'utf16le');
    longestLine = Math.max(longestLine, kernel.countWindow(length));
  }
  kernel.divide(0, GROUPS, windows * length);
  kernel.divide(GROUPS, UNUSUAL_LETTER_PAIRS, counts[WORDS] as number);
  kernel.divide(UNUSUAL_LETTER_PAIRS, WORDS, counts[LETTER_PAIRS] as number);
  kernel.divide(WORDS, LONGEST_LINE, windows * length);
  features[LONGEST_LINE] = Math.min(longestLine / WINDOW_CHARACTERS, 1);
  features[LONGEST_LINE + 1] = counts[EVALUATING_WORDS] as number;
  features[LONGEST_LINE + 2] = counts[DECODING_WORDS] as number;
  return features.slice();
}
