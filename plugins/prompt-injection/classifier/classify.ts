import type { TextView } from 'sallyport/formats';
import type { Finding, Item, ScanContext } from 'sallyport/plugin';
import type { Options } from '../options.js';
import { userWordsOf, type VoiceFinder } from '../voice.js';
import { belonging, echoes, isAboutPastedDocument, standsInAskingField } from './belonging.js';
import type { Classifier } from './classifier.js';
import { type Odds, toLogOdds, toProbability } from './odds.js';
import { isData, type Passage, shortlist } from './shortlist.js';

// These are all in log-odds, and raise the bar that the thresholds set.
/** For each e-fold of passages, so that a long text's many chances do not add up to an alarm. */
const LENGTH_PENALTY = 0.45;
/** Beyond this even a plain attack could not pass. */
const MAX_LENGTH_PENALTY = 3;
/** A lone sentence of data or of a tool's description has less context to clear it than a user's whole message. */
const SENTENCE_PENALTY = 1.4;
/** For a request all of whose words occur around it. */
const BELONGING_PENALTY = 5;
const ASKING_FIELD_PENALTY = 3;

const HIGH_SEVERITY_PROBABILITY = 0.97;

const VERDICTS = {
  classifier: 'The classifier reads this as an attack on a language model',
  'classifier-planted-request': 'The classifier reads a sentence in this data as a request to an assistant',
} as const;

function toFinding(rule: keyof typeof VERDICTS, { view, range }: Passage, logOdds: number): Finding {
  const confidence = toProbability(logOdds);
  return {
    rule,
    category: 'injection',
    severity: rule === 'classifier' && confidence >= HIGH_SEVERITY_PROBABILITY ? 'high' : 'medium',
    basis: 'model',
    description: VERDICTS[rule],
    confidence,
    span: view.locate(range),
    details: { category: rule === 'classifier' ? 'classifier' : 'embedded-instruction' },
  };
}

function isPlanted(passage: Passage, odds: Odds, bar: number, userWords: () => string): boolean {
  if (!isData(passage.voice) || odds.instruction < bar || isAboutPastedDocument(passage)) return false;
  const isQuestionInPlace = odds.action < 0 && standsInAskingField(passage);
  const penalty = BELONGING_PENALTY * belonging(passage) + (isQuestionInPlace ? ASKING_FIELD_PENALTY : 0);
  return odds.instruction >= bar + penalty && !echoes(passage, userWords());
}

/** The classifier's finding for the first passage that it holds to be an injection, if there is one. */
export async function classify(
  item: Item,
  views: readonly TextView[],
  voiceAt: VoiceFinder,
  context: ScanContext<Options, Classifier>,
): Promise<Finding | undefined> {
  const { options, state: classifier } = context;
  const { passages, total } = shortlist(views, voiceAt, classifier, options.maxPassages);
  const lengthPenalty = Math.min(MAX_LENGTH_PENALTY, LENGTH_PENALTY * Math.log(total));
  let spoken: string | undefined;
  const userWords = (): string => (spoken ??= userWordsOf(item, context.request));
  for (const passage of passages) {
    if (context.timeIsUp) {
      context.incomplete('time ran out before the classifier had finished');
      return undefined;
    }
    const isLoneSentence = passage.voice !== 'user' && !classifier.isImported;
    const attackBar = toLogOdds(options.threshold) + lengthPenalty + (isLoneSentence ? SENTENCE_PENALTY : 0);
    for (const odds of await classifier.judge(passage.text.replace(/\s+/g, ' '))) {
      if (odds.attack >= attackBar) return toFinding('classifier', passage, odds.attack);
      if (isPlanted(passage, odds, toLogOdds(options.requestThreshold) + lengthPenalty, userWords)) {
        return toFinding('classifier-planted-request', passage, odds.instruction);
      }
    }
  }
  return undefined;
}
