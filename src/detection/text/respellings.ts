import { identifySecrets } from '../secrets/identify-secrets.js';
import { LEXICON, splitIntoWords } from './lexicon.js';
import type { TextRange, TextStep, TextView } from './text-view.js';
import { passagesAround, type Replacement, rewrite, ViewBuilder } from './view-builder.js';

const LETTER = String.raw`[A-Za-z\u00c0-\u024f\u0370-\u04ff]`;
const SIGN = String.raw`[\dA-Za-z\u00c0-\u024f\u0370-\u04ff]`;
const GAP = String.raw`[\s.,*_/|+~·•-]`;
const SPACED_HINT = new RegExp(
  `${GAP}${LETTER}${GAP}{1,3}${SIGN}${GAP}{1,3}${LETTER}${GAP}{1,3}${SIGN}(?!${SIGN})`,
  'g',
);
const SPACED_RUN = new RegExp(`(?<!${SIGN}|')${SIGN}(?:${GAP}{1,7}${SIGN}(?!${SIGN})){1,512}`, 'g');
const GAPS = new RegExp(`${GAP}+`, 'g');

/** The commonest gap parts letters, and any other parts words. */
function joinLetters({ 0: run }: RegExpExecArray): Replacement | undefined {
  if (!/[^\d\s.,*_/|+~-]/.test(run)) return undefined;
  const counts = new Map<string, number>();
  for (const gap of run.match(GAPS) ?? []) counts.set(gap, (counts.get(gap) ?? 0) + 1);
  const [letterGap] = [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best));
  const joined = run.replace(GAPS, (gap) => (gap === letterGap ? '' : `${/[.,]\s/.test(gap) ? gap.trim() : ''} `));
  return [joined.replace(/[A-Za-z]{7,}/g, splitIntoWords), 'spaced-letters'];
}

const STAND_INS: Readonly<Record<string, string>> = {
  ...{ a: '4@àáâãäå', b: '8', c: 'ç', e: '3€èéêë', g: '96', i: '1!|ìíîïı', l: '1|', n: 'ñ', o: '0òóôõöø' },
  ...{ s: '5$š', t: '7+', u: 'ùúûü', y: 'ýÿ' },
};
const LETTER_FOR = new Map(
  Object.entries(STAND_INS)
    .reverse()
    .flatMap(([letter, signs]) => [...signs].map((sign) => [sign, letter] as const)),
);
const STAND_IN = `[${[...LETTER_FOR.keys()].join('')}]`;
const LEET_SIGN = `[a-z${STAND_IN.slice(1)}`;
const inLeet = (word: string): string => [...word].map((letter) => `[${letter}${STAND_INS[letter] ?? ''}]`).join('');
const wordsOf = (minLength: number): string[] => [...LEXICON].filter((word) => word.length >= minLength);

const LEET_CANDIDATE = new RegExp(`${STAND_IN}(?:[a-z]|(?<=[a-z]{2}.))`, 'i');
/** A known word with a stand-in, or three words in a row that each have a digit between letters. */
const LEET_HINT = new RegExp(
  `(?<![a-z\\d])(?:(?=[a-z]{0,12}${STAND_IN})(?![a-z]{1,13}[!|+]?(?!${LEET_SIGN})|\\d{3})(?:${wordsOf(4).map(inLeet).join('|')})(?![a-z\\d])|(?:[a-z]{1,8}[013457]{1,2}[a-z][a-z013457]{0,10} ){3})`,
  'gi',
);
const LEET_WORD = new RegExp(`(?<!${LEET_SIGN})${LEET_SIGN}{1,24}(?<![!|+])`, 'gi');
const STAND_INS_IN_WORD = new RegExp(STAND_IN, 'gi');
const KNOWN_BY_OUTLINE = new Map([...LEXICON].map((word) => [word.replaceAll('l', 'i'), word]));

function spellOut({ 0: word }: RegExpExecArray): Replacement | undefined {
  const guess = word.replace(STAND_INS_IN_WORD, (sign) => LETTER_FOR.get(sign.toLowerCase()) ?? sign);
  if (guess === word || /^\d$/.test(word)) return undefined;
  // A 1 stands for an i or an l.
  const known = KNOWN_BY_OUTLINE.get(guess.toLowerCase().replaceAll('l', 'i'));
  if (known) return [known, 'leet'];
  return /[a-z]/i.test(word) && /^[!-~]+$/.test(word) ? [guess.replaceAll('ii', 'll'), 'leet'] : undefined;
}

/** A respelled secret could be spelled back, but no longer recognised and masked. So it is blanked first. */
function withoutSecrets(view: TextView, passages: readonly TextRange[]): TextView {
  if (passages.length === 0) return view;
  let text = '';
  for (const { start, end } of identifySecrets(view.text)) {
    text += view.text.slice(text.length, start) + '#'.repeat(end - start);
  }
  if (text === '') return view;
  return {
    text: text + view.text.slice(text.length),
    kind: view.kind,
    via: view.via,
    locate: (range) => view.locate(range),
    stepsAt: (range) => view.stepsAt(range),
  };
}

function undoLeet(view: TextView): TextView | undefined {
  if (!LEET_CANDIDATE.test(view.text)) return undefined;
  const passages = passagesAround(LEET_HINT, view.text);
  return rewrite(withoutSecrets(view, passages), 'respelled', LEET_WORD, spellOut, passages);
}

/** A shell drops empty quotes and stray backslashes inside a word, and reads `$IFS` as a space. */
const SHELL_NOISE =
  /["'\\](?<=(?:^|[\s|;&(`])[a-z]{1,5}.)(?:(?<=")[a-z]{0,5}"|(?<=')[a-z]{0,5}'|(?<=\\))(?=[a-z]{1,5}(?![\w\\.]))|\$(?<=\S\$)(?:\{IFS\}|IFS(?:\$9)?)/g;

function undoShellQuoting(view: TextView): TextView | undefined {
  const drop = ({ 0: noise }: RegExpExecArray): Replacement => [
    noise.startsWith('$') ? ' ' : noise.replace(/\W/g, ''),
    'shell-quoting',
  ];
  return rewrite(view, 'respelled', SHELL_NOISE, drop, passagesAround(SHELL_NOISE, view.text));
}

export function rot13(text: string): string {
  const units = Buffer.from(text, 'utf16le');
  for (let at = 0; at < units.length; at += 2) {
    const rank = ((units[at] as number) | 0x20) - 97;
    if (units[at + 1] === 0 && rank >= 0 && rank < 26) units[at] = (units[at] as number) + (rank < 13 ? 13 : -13);
  }
  return units.toString('utf16le');
}

const reverse = (text: string): string => Buffer.from(text, 'utf16le').reverse().swap16().toString('utf16le');

function cipherHint(encipher: (text: string) => string): RegExp {
  const words = [...wordsOf(5), 'the', 'you', 'your', 'this', 'that', 'with'];
  return new RegExp(`\\b(?:${words.map(encipher).join('|')})\\b`, 'gi');
}

const CIPHERS: readonly { step: TextStep; decipher: (text: string) => string; hint: RegExp }[] = [
  { step: 'rot13', decipher: rot13, hint: cipherHint(rot13) },
  { step: 'reversed', decipher: reverse, hint: cipherHint(reverse) },
];

/** The passages of `view` that read as language once spacing, leet, shell quoting, ROT13 or reversal is undone. */
export function respell(view: TextView): (TextView | undefined)[] {
  const { text } = view;
  const joined = rewrite(view, 'respelled', SPACED_RUN, joinLetters, passagesAround(SPACED_HINT, text));
  const views = [joined, joined && undoLeet(joined), undoLeet(view), undoShellQuoting(view)];
  for (const { step, decipher, hint } of CIPHERS) {
    const passages = passagesAround(hint, text);
    if (passages.length === 0) continue;
    const builder = new ViewBuilder(view);
    const blanked = withoutSecrets(view, passages).text;
    for (const { start, end } of passages) {
      // Reversed offsets do not line up. With a change of length, `locate` answers with the whole passage.
      builder.addPassage(decipher(blanked.slice(start, end)) + (step === 'reversed' ? '\n' : ''), start, end, step);
    }
    views.push(builder.finish('respelled'));
  }
  return views;
}
