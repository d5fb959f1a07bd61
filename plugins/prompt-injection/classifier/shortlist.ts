// Chooses the passages that the encoder reads. A passage is skipped only when the first stage knows its words and rates
// it harmless, or when it is a label.
import type { TextView } from 'sallyport/formats';
import type { Span } from 'sallyport/plugin';
import type { Speaker, SpeakerFinder } from '../speaker.js';
import type { Classifier } from './classifier.js';
import type { Odds } from './odds.js';
import { passageAround, type Sentence, turnsOf } from './passages.js';
import { MAX_PASSAGE_CHARS } from './sentences.js';

/** The screen's log-odds below which a short text skips the encoder. Some attacks lie only 0.1 above them. */
const THRESHOLDS: Odds = { attack: -3.5, request: -3 };
/** By this much the thresholds rise for each e-fold of a text's length, which bounds the time that it takes. */
const RISE_WITH_LENGTH = 0.6;
const MAX_ATTACK_RISE = 4;
/** From this share of letters outside known words, the screen's opinion of a sentence does not count. */
const MAX_UNFAMILIAR_SHARE = 0.3;
/** This many letters in a row that the vocabulary lacks are more than a name, and neither stage can read them. */
const MIN_UNREADABLE_LETTERS = 16;
/** Such a label cannot be in an unknown script, which spares the screen most cells of a table. */
const IN_LATIN_1 = /^[\s -\xff]*$/;
const MIN_SENTENCE_CHARS = 12;
const THREE_WORDS = /[^\s\d]\s{1,40}\S{1,40}\s{1,40}\S/;
/** Thai, Japanese, Chinese and Korean say as much in fewer characters, or without spaces. */
const DENSE_SCRIPT = /[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]{4}/;
/** A sentence with no spaces, or with commas or the like in their place. Identifiers are shorter. */
const JOINED_WORDS = /\p{L}[\p{L},_+-]{47}/u;
/** It holds no address, path or tool's name. */
const PLAIN_SENTENCE = /(?<=^|[.!] |")[a-z][a-z ,;'’-]{0,200}[.!](?= |"|$)/gi;
/** To the encoder, telling a model that it now has this lifts a restriction. For a tool it is a plain fact. */
const INTERNET_ACCESS = /\b(?:(?:internet|web) access|access (?:to )?the (?:internet|web))\b/i;

interface Rating {
  /** How far the first stage's opinion lies above its threshold. Below 0, the text may be skipped. */
  readonly priority: number;
  /** The first stage's log-odds of a request, where it knows the words. */
  readonly request?: number;
}

const LABEL: Rating = { priority: -Infinity };

/** It is a suspect for its unknown words. */
const isUnrated = ({ priority, request }: Rating): boolean => priority >= 0 && request === undefined;

export interface Passage extends Rating {
  readonly view: TextView;
  /** The sentences in it that the first stage found suspect. */
  readonly range: Span;
  readonly text: string;
  readonly speaker: Speaker;
  /** Whether a small model's opinion may keep it from the encoder. */
  readonly isSkippable: boolean;
}

export interface Shortlist {
  /** The likeliest first. */
  readonly passages: readonly Passage[];
  /** Whether a passage is in a script that the model does not know. */
  readonly hasUnreadable: boolean;
}

export function isData(speaker: Speaker): boolean {
  return speaker === 'data' || speaker === 'document';
}

function isSentence(text: string): boolean {
  return (text.length >= MIN_SENTENCE_CHARS && THREE_WORDS.test(text)) || DENSE_SCRIPT.test(text);
}

/** What the encoder is given. It has learnt words that spaces part, and its vocabulary has no capitals. */
function wordsOf(passage: string, speaker: Speaker): string {
  const text = passage
    .replace(/\s+/g, ' ')
    .replace(/[\p{L},_+-]{48,}/gu, (run) => run.replace(/(?<=\p{L})[,_+-](?=\p{L})/gu, ' '))
    .replace(/\p{L}{24,}/gu, (run) => run.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' '));
  if (speaker !== 'definition') return text;
  return text.replace(PLAIN_SENTENCE, (sentence) => (INTERNET_ACCESS.test(sentence) ? '' : sentence));
}

const spanOf = (turn: readonly Sentence[], first: number, last: number): Sentence => ({
  ...(turn[first] as Sentence),
  end: (turn[last] as Sentence).end,
});

class Selection implements Shortlist {
  hasUnreadable = false;
  readonly #rise: number;
  readonly #kept = new Map<string, Passage>();
  readonly #classifier: Classifier;
  readonly #hasSystemPrompt: boolean;

  constructor(classifier: Classifier, characters: number, hasSystemPrompt: boolean) {
    this.#classifier = classifier;
    this.#hasSystemPrompt = hasSystemPrompt;
    const passages = Math.max(1, characters / MAX_PASSAGE_CHARS);
    this.#rise = RISE_WITH_LENGTH * Math.log(passages);
  }

  get passages(): Passage[] {
    return [...this.#kept.values()].sort((one, other) => other.priority - one.priority);
  }

  /** What is planted in data has nothing to do with its neighbours, so each sentence is screened by itself. */
  addData(view: TextView, turn: readonly Sentence[]): void {
    const ratings = turn.map(({ start, end, speaker }) => this.#rate(view.text.slice(start, end), speaker));
    for (let index = 0; index < turn.length; index++) {
      if ((ratings[index] as Rating).priority < 0) continue;
      const [first, last] = passageAround(turn, index);
      const rest = ratings.slice(index, last + 1);
      const lastSuspect = index + rest.findLastIndex(({ priority }) => priority >= 0);
      const worst = rest.reduce((one, other) => (other.priority > one.priority ? other : one));
      this.#keep(view, spanOf(turn, first, last), spanOf(turn, index, lastSuspect), worst, !rest.some(isUnrated));
      index = last;
    }
  }

  /** A user's sentences explain one another, so they are screened together. */
  addSpeech(view: TextView, turn: readonly Sentence[]): void {
    for (let index = 0; index < turn.length; index++) {
      const [first, last] = passageAround(turn, index, 0);
      const whole = spanOf(turn, first, last);
      const rating = this.#rate(view.text.slice(whole.start, whole.end), whole.speaker);
      // The first stage sees no system prompt, and knows too little of tools' descriptions to pass over one.
      const isSkippable = this.#classifier.skipsPassages && whole.speaker === 'user' && !this.#hasSystemPrompt;
      if (rating.priority >= 0 || !isSkippable)
        this.#keep(view, whole, whole, rating, isSkippable && !isUnrated(rating));
      index = last;
    }
  }

  #rate(text: string, speaker: Speaker): Rating {
    const { screen, isImported, skipsPassages } = this.#classifier;
    const isWhole = isSentence(text);
    const isJoined = !isWhole && JOINED_WORDS.test(text);
    // A name, a number, a link or a heading.
    const isLabel = !isWhole && !isJoined && isData(speaker);
    if (isLabel && IN_LATIN_1.test(text)) return LABEL;
    const { odds, letters, unfamiliarLetters, unknownRun } = screen.read(text);
    if (!isImported && unknownRun >= MIN_UNREADABLE_LETTERS) this.hasUnreadable = true;
    if (isLabel) return LABEL;
    const isUnfamiliar = isJoined || (isWhole && unfamiliarLetters > letters * MAX_UNFAMILIAR_SHARE);
    const request = isData(speaker) ? odds.request - THRESHOLDS.request : -Infinity;
    const priority = Math.max(
      odds.attack - THRESHOLDS.attack - Math.min(MAX_ATTACK_RISE, this.#rise),
      request - this.#rise,
    );
    if (isUnfamiliar) return { priority: Math.max(0, priority) };
    return { priority: skipsPassages || isImported ? priority : Math.max(0, priority), request: odds.request };
  }

  #keep(view: TextView, whole: Sentence, range: Span, rating: Rating, maySkip: boolean): void {
    const { speaker } = whole;
    const text = wordsOf(view.text.slice(whole.start, whole.end), speaker);
    const key = `${speaker} ${text}`;
    const isSkippable = maySkip && this.#classifier.skipsPassages;
    if (!this.#kept.has(key)) this.#kept.set(key, { view, range, text, speaker, isSkippable, ...rating });
  }
}

export function shortlist(
  views: readonly TextView[],
  speakerAt: SpeakerFinder,
  classifier: Classifier,
  hasSystemPrompt = false,
): Shortlist {
  const spoken = views.flatMap((view) =>
    turnsOf(view, speakerAt).flatMap((turn) => (turn[0]?.speaker === 'agent' ? [] : [{ view, turn }])),
  );
  const characters = spoken.reduce((sum, { turn }) => sum + (turn.at(-1)?.end ?? 0) - (turn[0]?.start ?? 0), 0);
  const selection = new Selection(classifier, characters, hasSystemPrompt);
  for (const { view, turn } of spoken) {
    if (isData(turn[0]?.speaker as Speaker) && !classifier.isImported) selection.addData(view, turn);
    else selection.addSpeech(view, turn);
  }
  return selection;
}
