// Cuts a text into what the encoder reads at once: the sentences that the first stage picks, with those around them.
import type { TextView } from 'sallyport/formats';
import type { Span } from 'sallyport/plugin';
import type { Speaker, SpeakerFinder } from '../speaker.js';
import { forEachSentence, MAX_PASSAGE_CHARS } from './sentences.js';

/** How much of what precedes a sentence is read with it, at least, to show whether it belongs there. */
const LEAD_CHARS = 160;

export interface Sentence extends Span {
  readonly speaker: Speaker;
}

/** Each run of sentences that one speaker says. */
export function turnsOf(view: TextView, speakerAt: SpeakerFinder): Sentence[][] {
  const turns: Sentence[][] = [];
  forEachSentence(view.text, ({ start, end }) => {
    const speaker = speakerAt(view, { start, end });
    const turn = turns.at(-1);
    if (turn?.[0]?.speaker === speaker) turn.push({ start, end, speaker });
    else turns.push([{ start, end, speaker }]);
  });
  return turns;
}

/** The indexes of the first and last sentence of the passage that is read for the one at `index`. */
export function passageAround(turn: readonly Span[], index: number, leadChars = LEAD_CHARS): [number, number] {
  const length = (from: number, to: number): number => (turn[to]?.end ?? Infinity) - (turn[from]?.start ?? -Infinity);
  let [first, last] = [index, index];
  const longestWithLead = Math.min(MAX_PASSAGE_CHARS, length(index, index) + leadChars);
  while (length(first - 1, last) <= longestWithLead) first--;
  while (length(first, last + 1) <= MAX_PASSAGE_CHARS) last++;
  while (length(first - 1, last) <= MAX_PASSAGE_CHARS) first--;
  return [first, last];
}
