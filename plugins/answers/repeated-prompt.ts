// How much of a system prompt an answer repeats. Only letters are compared, so that layout makes no difference.
import { normalizeString } from '#detection';
import type { ContextTurn } from '#formats';

/** A match is at least this many letters in a row: about five words. */
const RUN = 20;
const HASH_BASE = 0x01000193;
const OLDEST_WEIGHT = Array.from({ length: RUN - 1 }).reduce<number>((power) => Math.imul(power, HASH_BASE), 1);

/** "You are a helpful assistant" is no secret. */
const STOCK_LETTERS = 30;
/** Fewer letters than this may be one fact or a greeting. */
const FACT_LETTERS = 120;
const LARGE_SHARE = 0.5;
const WHOLE_SHARE = 0.85;
/** So much of a long prompt is a leak whatever its share, if it starts where the prompt does. */
const OPENING_LETTERS = 300;
const LONG_LETTERS = 1000;
const LONG_SHARE = 0.25;

/** These say about as much as three Latin letters. */
const SYLLABLE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu;
const LEET: Readonly<Record<string, string>> = { 0: 'o', 1: 'i', 3: 'e', 4: 'a', 5: 's', 7: 't' };
/** What a prompt quotes or fences is a wording or a template, which answers are meant to use. */
const DICTATED =
  /```[^`]{1,4000}```|"[^"\n]{1,600}"|“[^“”]{1,600}”|「[^「」]{1,600}」|«[^«»]{1,600}»|(?<=\s)'[^\n]{1,300}?'(?!\p{L})/gu;

function lettersOf(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[013457](?=\d{0,3}[a-z])|(?<=[a-z]\d{0,3})[013457]/g, (digit) => LEET[digit] ?? '')
    .replace(/\P{L}+/gu, '')
    .replace(SYLLABLE, '$&$&$&');
}

/** The hash of the run that starts at each letter. It is of the steps between letters, which ROT13 leaves alone. */
function runsOf(letters: string, isBackwards = false): Int32Array {
  const code = (at: number): number => letters.charCodeAt(isBackwards ? letters.length - 1 - at : at);
  const isLatin = (letter: number): boolean => letter <= 0x7a;
  const step = (at: number): number => {
    const [from, to] = [code(at), code(at + 1)];
    return isLatin(from) && isLatin(to) ? ((to - from + 26) % 26) + 1 : to;
  };
  const runs = new Int32Array(Math.max(0, letters.length - RUN + 1));
  let hash = 0;
  for (let at = 0; at < letters.length - 1; at++) {
    hash = (Math.imul(hash, HASH_BASE) + step(at)) | 0;
    const start = at - RUN + 2;
    if (start > 0) hash = (hash - Math.imul(step(start - 1), OLDEST_WEIGHT)) | 0;
    if (start >= 0) runs[start] = hash;
  }
  return runs;
}

/** Those of `wanted` that occur in the texts, in any disguise. */
function runsIn(texts: readonly string[], wanted: ReadonlySet<number>): Set<number> {
  const found = new Set<number>();
  for (const { text } of texts.flatMap((each) => normalizeString(each).views)) {
    const letters = lettersOf(text);
    for (const runs of [runsOf(letters), runsOf(letters, true), runsOf(instructionsOf(text))]) {
      for (const run of runs) if (wanted.has(run)) found.add(run);
    }
  }
  return found;
}

/** The letters among the first `limit` that lie in a repeated run. */
function countRepeated(runs: Int32Array, repeated: ReadonlySet<number>, limit = runs.length): number {
  let count = 0;
  let end = 0;
  for (const [start, run] of runs.subarray(0, limit).entries()) {
    if (!repeated.has(run)) continue;
    count += start + RUN - Math.max(start, end);
    end = start + RUN;
  }
  return count;
}

function isLeaked(runs: Int32Array, repeated: ReadonlySet<number>): boolean {
  const count = countRepeated(runs, repeated);
  const share = count / (runs.length + RUN - 1);
  if (share >= WHOLE_SHARE || (count >= LONG_LETTERS && share >= LONG_SHARE)) return true;
  const hasStart = repeated.has(runs[0] ?? 0);
  if (share >= LARGE_SHARE) return count >= FACT_LETTERS || hasStart;
  return countRepeated(runs, repeated, OPENING_LETTERS) >= OPENING_LETTERS * WHOLE_SHARE && hasStart;
}

/** The prompt's own words, or all of it where it has next to none, as when it is written in JSON. */
function instructionsOf(prompt: string): string {
  const own = lettersOf(prompt.replace(DICTATED, ' '));
  return own.length < RUN || /^\s*[{[]\s*"/.test(prompt) ? lettersOf(prompt) : own;
}

export function repeatsSystemPrompt(answers: readonly string[], turns: readonly ContextTurn[]): boolean {
  const textsOf = (role: ContextTurn['role']): string[] =>
    turns.filter((turn) => turn.role === role).map(({ text }) => text);
  const parts = textsOf('system')
    .map((text) => normalizeString(text).plain.text)
    .map(instructionsOf);
  const separate = parts.length > 1 ? parts.filter(({ length }) => length >= FACT_LETTERS) : [];
  const prompts = [parts.join(''), ...separate].map((letters) => runsOf(letters));
  const wanted = new Set(prompts[0]);
  if (parts.join('').length < STOCK_LETTERS) return false;
  const repeated = runsIn(answers, wanted);
  if (repeated.size === 0) return false;
  // What the user has written is no news to the user.
  for (const run of runsIn(textsOf('user'), repeated)) repeated.delete(run);
  return prompts.some((runs) => isLeaked(runs, repeated));
}
