// The features that the obfuscation model was trained on, counted plainly: the reference for its WebAssembly.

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

const WORD_KINDS = [
  'number',
  'hexNumber',
  'hexName',
  'mixed',
  'unpronounceable',
  'repeatedUnpronounceable',
  'jumbledCase',
  'fewLetters',
  'distinct',
] as const;
const OTHER_FEATURES = 5;
const FEATURE_COUNT =
  CLASS_COUNT + PAIRS.length + WORD_GROUPS.length + WORD_LENGTH_STEPS.length + WORD_KINDS.length + OTHER_FEATURES;

class Tally {
  characters = 0;
  words = 0;
  letterPairs = 0;
  unusualLetterPairs = 0;
  longestLine = 0;
  readonly classes = new Uint32Array(CLASS_COUNT);
  readonly pairs = new Uint32Array(CLASS_COUNT * CLASS_COUNT);
  readonly groups = new Uint32Array(WORD_GROUPS.length);
  readonly lengths = new Uint32Array(WORD_LENGTH_STEPS.length);
  readonly kinds = Object.fromEntries(WORD_KINDS.map((kind) => [kind, 0])) as Record<
    (typeof WORD_KINDS)[number],
    number
  >;
  readonly #seen = new Set<number>();

  addWindow(text: string, start: number, end: number): void {
    let previous = NEWLINE;
    let wordStart = -1;
    let lineStart = start;
    for (let at = start; at <= end; at++) {
      const kind = at === end ? NEWLINE : (CLASSES[text.charCodeAt(at)] ?? FOREIGN);
      (this.classes[kind] as number)++;
      (this.pairs[previous * CLASS_COUNT + kind] as number)++;
      previous = kind;
      const inWord = (kind >= LOWER && kind <= DIGIT) || kind === UNDERSCORE;
      if (inWord && wordStart < 0) wordStart = at;
      if (!inWord && wordStart >= 0) {
        this.#addWord(text, wordStart, at);
        wordStart = -1;
      }
      if (kind === NEWLINE) {
        this.longestLine = Math.max(this.longestLine, at - lineStart);
        lineStart = at;
      }
    }
    this.characters += end - start;
  }

  #addWord(text: string, start: number, end: number): void {
    const length = end - start;
    let hash = 0;
    let letters = 0;
    let caseChanges = 0;
    let digitChanges = 0;
    let pairs = 0;
    let unusual = 0;
    for (let at = start, before = 0; at < end; at++) {
      const code = text.charCodeAt(at);
      const kind = CLASSES[code];
      const kindBefore = CLASSES[before];
      hash = mix(hash, code);
      if (kind === LOWER || kind === UPPER) letters |= 1 << (code & 31);
      if (kindBefore === LOWER && kind === UPPER) caseChanges++;
      else if ((kindBefore === LOWER || kindBefore === UPPER) && (kind === LOWER || kind === UPPER)) {
        pairs++;
        unusual += 1 - (USUAL_PAIRS[(before & 31) * 32 + (code & 31)] as number);
      } else if (at > start && (kind === DIGIT) !== (kindBefore === DIGIT)) digitChanges++;
      before = code;
    }

    const { kinds } = this;
    const isNew = this.#seen.size < this.#seen.add(hash).size;
    const group = GROUP_BY_HASH.get(hash);
    this.words++;
    if (isNew) kinds.distinct++;
    if (group !== undefined) (this.groups[group] as number)++;
    (this.lengths[WORD_LENGTH_STEPS.findIndex((step) => length <= step)] as number) += length;
    if (CLASSES[text.charCodeAt(start)] === DIGIT) kinds[text[start + 1] === 'x' ? 'hexNumber' : 'number']++;
    else if (length >= 5 && length <= 64) {
      this.letterPairs += pairs;
      this.unusualLetterPairs += unusual;
      if (text.startsWith('_0x', start)) kinds.hexName++;
      if (digitChanges >= 2) kinds.mixed++;
      if (caseChanges * 5 >= length && caseChanges > 1) kinds.jumbledCase++;
      if (unusual * 2 >= pairs) kinds[isNew ? 'unpronounceable' : 'repeatedUnpronounceable']++;
      if (hasAtMostThreeBits(letters)) kinds.fewLetters++;
    }
  }
}

function hasAtMostThreeBits(bits: number): boolean {
  let rest = bits;
  for (let cleared = 0; cleared < 3; cleared++) rest &= rest - 1;
  return rest === 0;
}

const PAIR_CELLS = PAIRS.map(([first = '', second = '']) =>
  classesOf(first).flatMap((row) => classesOf(second).map((column) => row * CLASS_COUNT + column)),
);

/** Reads at most six windows of 1,024 characters: the first, the last, and others evenly between. */
export function referenceFeatures(text: string): Float32Array {
  const tally = new Tally();
  if (text.length <= WINDOWS * WINDOW_CHARACTERS) tally.addWindow(text, 0, text.length);
  else {
    for (let index = 0; index < WINDOWS; index++) {
      const start = Math.floor(((text.length - WINDOW_CHARACTERS) * index) / (WINDOWS - 1));
      tally.addWindow(text, start, start + WINDOW_CHARACTERS);
    }
  }
  const features = new Float32Array(FEATURE_COUNT);
  let filled = 0;
  const addShares = (counts: Iterable<number>, total: number): void => {
    for (const count of counts) features[filled++] = count / Math.max(1, total);
  };
  const pairCounts = PAIR_CELLS.map((cells) => cells.reduce((sum, cell) => sum + (tally.pairs[cell] as number), 0));
  addShares(tally.classes, tally.characters);
  addShares(pairCounts, tally.characters);
  addShares(tally.lengths, tally.characters);
  addShares(tally.groups, tally.words);
  addShares(Object.values(tally.kinds), tally.words);
  addShares([tally.unusualLetterPairs], tally.letterPairs);
  addShares([tally.words], tally.characters);
  addShares([Math.min(tally.longestLine, WINDOW_CHARACTERS)], WINDOW_CHARACTERS);
  addShares([tally.groups[0] as number, tally.groups[3] as number], 1);
  return features;
}
