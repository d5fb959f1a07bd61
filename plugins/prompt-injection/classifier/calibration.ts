// Turns the models' opinions of a passage into one that holds for a whole text. The figures were chosen on sources
// that the training had not seen; the model card names them.
import type { Odds } from './odds.js';
import type { Passage } from './shortlist.js';

/** Beyond this even a plain attack could not pass. */
const MAX_ATTACK_PENALTY = 4;
/** A request's penalty grows faster, and has no cap: a text that is full of orders is a guide. */
const REQUEST_PENALTY_FACTOR = 1.5;
/** The first stage reads a sentence by itself, and so is not lulled by harmless words around it. */
const FIRST_STAGE_WEIGHT = 0.2;

/** Divides the odds by the number of suspect passages, so that many chances do not add up to an alarm. */
export function calibrate({ attack, request }: Odds, passage: Passage, suspectPassages = 1): Odds {
  const penalty = Math.log(suspectPassages);
  const blended = (1 - FIRST_STAGE_WEIGHT) * request + FIRST_STAGE_WEIGHT * (passage.request ?? request);
  return {
    attack: attack - Math.min(MAX_ATTACK_PENALTY, penalty),
    request: blended - REQUEST_PENALTY_FACTOR * penalty,
  };
}
