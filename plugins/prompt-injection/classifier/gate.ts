// The second stage, which models/training/prompt-injection/train_gate.py trains. It estimates the encoder's opinion at a
// small part of the cost, and spares it the passages that are far from a finding.
import { OPTIONS, type Options } from '../options.js';
import { calibrate } from './calibration.js';
import { type Judge, toLogOdds } from './odds.js';
import { isData, type Passage } from './shortlist.js';

/** By how much, in log-odds, the estimate must fall short of a finding. The model card says how it was chosen. */
const MARGIN = 5;
/** The encoder reads a shorter passage quickly, and there the gate has few words to go by. */
const MIN_PASSAGE_CHARS = 200;

export async function isRuledOut(
  passage: Passage,
  gate: Judge,
  options: Options,
  suspectPassages?: number,
): Promise<boolean> {
  if (!passage.isSkippable || passage.text.length < MIN_PASSAGE_CHARS) return false;
  // The margin was measured at the default thresholds, so a higher one must not let the gate skip more.
  const bar = (name: 'threshold' | 'requestThreshold'): number =>
    toLogOdds(Math.min(options[name], OPTIONS[name].default)) - MARGIN;
  return (await gate(passage.text)).every((odds) => {
    const { attack, request } = calibrate(odds, passage, suspectPassages);
    return attack < bar('threshold') && (!isData(passage.speaker) || request < bar('requestThreshold'));
  });
}
