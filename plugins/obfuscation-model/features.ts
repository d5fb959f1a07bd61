// What the model sees of a script: shares of characters, kinds of words and pairs of characters, counted in one pass
// over a few windows. Training calls this same code, so a change here means training again.

const WINDOWS = 6;
const WINDOW_CHARACTERS = 1024;

const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
/** Each punctuation mark is a class of its own. These follow, and 35 is for blanks. */
const [LOWER, UPPER, DIGIT, NEWLINE, FOREIGN] = [32, 33, 34, 36, 37];
const CLASS_COUNT = 38;
const CLASSES = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (PUNCTUATION.includes(character)) return PUNCTUATION.indexOf(character);
  return [/[a-z]/, /[A-Z]/, /\d/, /[ \t\r]/, /\n/, /./s].findIndex((pattern) => pattern.test(character)) + LOWER;
});
const UNDERSCORE = PUNCTUATION.indexOf('_');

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
const classesOf = (sign: string): number[] => (sign === 'a' ? [LOWER, UPPER] : [CLASSES[sign.charCodeAt(0)] as number]);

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
const WORD_LENGTH_STEPS = [1, 2, 4, 8, 16, 40, Number.POSITIVE_INFINITY];

/** The letters that often follow each letter in English and in names made from it. */
const USUAL_SUCCESSORS =
  'bcdgiklmnprstuvwxy aeijlorsuy acehiklortu adeilorsuy acdefglmnpqrstvwxy aefilortu aeghilnorsu aeiortu ' +
  'abcdefglmnoprstvxz aeosu aeis adefilostuy abeimopsu acdefgiklnostuvy abcdfgiklmnoprstuvw aehiloprtuy u ' +
  'acdegiklmnorstuvy acehiklopstuy acehilmoprstuy abcdefgilmnprst aeio aehinor acept elmnopst aei';
const USUAL_PAIRS = new Uint8Array(32 * 32);
for (const [first, successors] of USUAL_SUCCESSORS.split(' ').entries()) {
  for (const second of Buffer.from(successors)) USUAL_PAIRS[(first + 1) * 32 + (second & 31)] = 1;
}

const mix = (hash: number, code: number): number => (Math.imul(hash, 31) + (code | 0x20)) & 0x3fffffff;
const GROUP_BY_HASH = new Map(
  WORD_GROUPS.flatMap((words, group) =>
    words.split(' ').map((word) => [Buffer.from(word).reduce(mix, 0), group] as const),
  ),
);

const WORD_KINDS = 9;
const [
  NUMBER,
  HEX_NUMBER,
  HEX_NAME,
  MIXED,
  UNPRONOUNCEABLE,
  REPEATED_UNPRONOUNCEABLE,
  JUMBLED_CASE,
  FEW_LETTERS,
  DISTINCT,
] = [0, 1, 2, 3, 4, 5, 6, 7, 8];

/** Where each run of counts starts. Up to `OTHERS`, they lie as the features do. */
const PAIR_COUNTS = CLASS_COUNT;
const LENGTHS = PAIR_COUNTS + PAIRS.length;
const GROUPS = LENGTHS + WORD_LENGTH_STEPS.length;
const KINDS = GROUPS + WORD_GROUPS.length;
const OTHERS = KINDS + WORD_KINDS;
const [UNUSUAL_LETTER_PAIRS, WORDS, LONGEST_LINE, LETTER_PAIRS] = [OTHERS, OTHERS + 1, OTHERS + 2, OTHERS + 3];
export const FEATURE_COUNT = OTHERS + 5;

const HEX_NAME_START = Buffer.from('_0x').readUIntLE(0, 3);
const NO_GROUP = WORD_GROUPS.length;
/** A power of two, and more than twice the words that fit in the windows. */
const WORD_SLOTS = 8192;

// Allocating these costs more than counting does, so all calls share them.
const counts = new Int32Array(FEATURE_COUNT);
const pairCounts = new Int32Array(CLASS_COUNT * CLASS_COUNT);
/** A hash table of the words seen: each one's hash plus one, and its group. */
const seen = new Int32Array(WORD_SLOTS);
const seenGroups = new Uint8Array(WORD_SLOTS);
/** A window, and the character after it. */
const units = new Uint16Array(WINDOWS * WINDOW_CHARACTERS + 1);
const unitBytes = Buffer.from(units.buffer);

function countWindow(length: number): void {
  let previous = NEWLINE;
  let wordStart = -1;
  let lineStart = 0;
  for (let at = 0; at <= length; at++) {
    const unit = units[at] as number;
    const kind = at === length ? NEWLINE : unit < 128 ? (CLASSES[unit] as number) : FOREIGN;
    (counts[kind] as number)++;
    (pairCounts[previous * CLASS_COUNT + kind] as number)++;
    previous = kind;
    if ((kind >= LOWER && kind <= DIGIT) || kind === UNDERSCORE) {
      if (wordStart < 0) wordStart = at;
      continue;
    }
    if (wordStart >= 0) countWord(wordStart, at);
    wordStart = -1;
    if (kind === NEWLINE) {
      counts[LONGEST_LINE] = Math.max(counts[LONGEST_LINE] as number, at - lineStart);
      lineStart = at;
    }
  }
}

function countWord(start: number, end: number): void {
  const length = end - start;
  let hash = 0;
  for (let at = start; at < end; at++) hash = mix(hash, units[at] as number);
  let slot = Math.imul(hash, 0x9e3779b1) >>> 19;
  while (seen[slot] !== 0 && seen[slot] !== hash + 1) slot = (slot + 1) % WORD_SLOTS;
  const isNew = seen[slot] === 0;
  if (isNew) {
    seen[slot] = hash + 1;
    seenGroups[slot] = GROUP_BY_HASH.get(hash) ?? NO_GROUP;
    (counts[KINDS + DISTINCT] as number)++;
  }
  const group = seenGroups[slot] as number;
  if (group !== NO_GROUP) (counts[GROUPS + group] as number)++;
  let step = 0;
  while (length > (WORD_LENGTH_STEPS[step] as number)) step++;
  (counts[LENGTHS + step] as number) += length;
  (counts[WORDS] as number)++;
  if (CLASSES[units[start] as number] === DIGIT)
    (counts[KINDS + (units[start + 1] === 0x78 ? HEX_NUMBER : NUMBER)] as number)++;
  else if (length >= 5 && length <= 64) countName(start, end, isNew);
}

function countName(start: number, end: number, isNew: boolean): void {
  let letters = 0;
  let caseChanges = 0;
  let digitChanges = 0;
  let pairs = 0;
  let unusual = 0;
  for (let at = start, before = 0, kindBefore = FOREIGN; at < end; at++) {
    const code = units[at] as number;
    const kind = CLASSES[code] as number;
    if (kind === LOWER || kind === UPPER) letters |= 1 << (code & 31);
    if (kindBefore === LOWER && kind === UPPER) caseChanges++;
    else if ((kindBefore === LOWER || kindBefore === UPPER) && (kind === LOWER || kind === UPPER)) {
      pairs++;
      unusual += 1 - (USUAL_PAIRS[(before & 31) * 32 + (code & 31)] as number);
    } else if ((kind === DIGIT) !== (kindBefore === DIGIT)) digitChanges++;
    before = code;
    kindBefore = kind;
  }
  (counts[LETTER_PAIRS] as number) += pairs;
  (counts[UNUSUAL_LETTER_PAIRS] as number) += unusual;
  // Sums, since V8 throws compiled code away when it first takes a rare branch.
  (counts[KINDS + HEX_NAME] as number) += Number(
    ((units[start] as number) | ((units[start + 1] as number) << 8) | ((units[start + 2] as number) << 16)) ===
      HEX_NAME_START,
  );
  (counts[KINDS + MIXED] as number) += Number(digitChanges >= 2);
  (counts[KINDS + JUMBLED_CASE] as number) += Number(caseChanges >= Math.max(2, (end - start) / 5));
  (counts[KINDS + (isNew ? UNPRONOUNCEABLE : REPEATED_UNPRONOUNCEABLE)] as number) += Number(unusual * 2 >= pairs);
  (counts[KINDS + FEW_LETTERS] as number) += Number(hasAtMostThreeBits(letters));
}

function hasAtMostThreeBits(bits: number): boolean {
  let rest = bits;
  for (let cleared = 0; cleared < 3; cleared++) rest &= rest - 1;
  return rest === 0;
}

const PAIR_CELLS = PAIRS.map(([first = '', second = '']) =>
  classesOf(first).flatMap((row) => classesOf(second).map((column) => row * CLASS_COUNT + column)),
);

function count(text: string): void {
  counts.fill(0);
  pairCounts.fill(0);
  seen.fill(0);
  const isWhole = text.length <= WINDOWS * WINDOW_CHARACTERS;
  const length = isWhole ? text.length : WINDOW_CHARACTERS;
  for (let index = 0; index < (isWhole ? 1 : WINDOWS); index++) {
    const start = Math.floor(((text.length - length) * index) / (WINDOWS - 1));
    units[length] = 0;
    unitBytes.write(text.slice(start, start + length + 1), 'utf16le');
    countWindow(length);
  }
  PAIR_CELLS.forEach((cells, index) => {
    for (const cell of cells) (counts[PAIR_COUNTS + index] as number) += pairCounts[cell] as number;
  });
}

/** Reads at most six windows of 1,024 characters: the first, the last, and others evenly between. */
export function extractFeatures(text: string): Float32Array {
  count(text);
  const characters = Math.min(text.length, WINDOWS * WINDOW_CHARACTERS);
  const features = new Float32Array(counts);
  const divide = (from: number, to: number, total: number): void => {
    for (let at = from; at < to; at++) (features[at] as number) /= Math.max(1, total);
  };
  divide(0, GROUPS, characters);
  divide(GROUPS, OTHERS, counts[WORDS] as number);
  divide(UNUSUAL_LETTER_PAIRS, WORDS, counts[LETTER_PAIRS] as number);
  divide(WORDS, LONGEST_LINE, characters);
  features[LONGEST_LINE] = Math.min((counts[LONGEST_LINE] as number) / WINDOW_CHARACTERS, 1);
  // The last two are no shares: the words that evaluate, and those that decode.
  features[OTHERS + 3] = counts[GROUPS] as number;
  features[OTHERS + 4] = counts[GROUPS + 3] as number;
  return features;
}
