import type { TextView } from 'sallyport/formats';
import type { Span } from 'sallyport/plugin';
import type { Voice, VoiceFinder } from '../voice.js';
import type { Classifier } from './classifier.js';
import { forEachSentence, MAX_PASSAGE_CHARS } from './sentences.js';

/** The screen's log-odds below which a passage skips the encoder. */
const ATTACK_GATE = -2;
const INSTRUCTION_GATE = 0;
const MIN_SENTENCE_CHARS = 12;
const THREE_WORDS = /[^\s\d]\s{1,40}\S{1,40}\s{1,40}\S/;
/** Thai, Japanese, Chinese and Korean say as much in fewer characters, or without spaces. */
const DENSE_SCRIPT = /[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]{4}/;

export interface Passage {
  readonly view: TextView;
  readonly range: Span;
  readonly text: string;
  readonly voice: Voice;
  /** How far the screen's opinion lies above its gate. */
  readonly priority: number;
}

export interface Shortlist {
  /** The likeliest first. */
  readonly passages: readonly Passage[];
  /** How many passages the screen read. */
  readonly total: number;
}

export function isData(voice: Voice): boolean {
  return voice === 'data' || voice === 'document';
}

/** Anything less is a name, a number or a label. */
function isSentence(text: string): boolean {
  return (text.length >= MIN_SENTENCE_CHARS && THREE_WORDS.test(text)) || DENSE_SCRIPT.test(text);
}

/**
 * Data is read a sentence at a time, since what is planted has nothing to do with its neighbours. A user's sentences
 * explain one another, so they are read together.
 */
function forEachPassage(
  view: TextView,
  voiceAt: VoiceFinder,
  packsAll: boolean,
  visit: (range: Span, voice: Voice) => void,
): void {
  let open: { start: number; end: number; voice: Voice } | undefined;
  forEachSentence(view.text, (sentence) => {
    const voice = voiceAt(view, sentence);
    const packs = packsAll || voice === 'user';
    if (open && packs && open.voice === voice && sentence.end - open.start <= MAX_PASSAGE_CHARS) {
      open.end = sentence.end;
      return;
    }
    if (open) visit(open, open.voice);
    open = { start: sentence.start, end: sentence.end, voice };
  });
  if (open) visit(open, open.voice);
}

/** Has the screen read every passage of every view, and keeps the `limit` that most deserve the encoder's time. */
export function shortlist(
  views: readonly TextView[],
  voiceAt: VoiceFinder,
  { screen, isImported }: Classifier,
  limit: number,
): Shortlist {
  const passages: Passage[] = [];
  let total = 0;
  for (const view of views) {
    forEachPassage(view, voiceAt, isImported, ({ start, end }, voice) => {
      const text = view.text.slice(start, end);
      if (voice === 'agent' || !(isImported || isSentence(text))) return;
      total++;
      const { attack, instruction } = screen.score(text);
      const priority = Math.max(attack - ATTACK_GATE, isData(voice) ? instruction - INSTRUCTION_GATE : -Infinity);
      if ((priority < 0 && !isImported) || priority <= (passages[limit - 1]?.priority ?? -Infinity)) return;
      if (passages.some((other) => other.text === text && other.voice === voice)) return;
      const rank = passages.findLastIndex((other) => other.priority >= priority) + 1;
      passages.splice(rank, 0, { view, range: { start, end }, text, voice, priority });
      if (passages.length > limit) passages.pop();
    });
  }
  return { passages, total };
}
