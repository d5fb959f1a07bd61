import type { TextView } from 'sallyport/formats';
import type { Finding, Item, ScanContext } from 'sallyport/plugin';
import type { Options } from '../options.js';
import { type Speaker, type SpeakerFinder, settingOf } from '../speaker.js';
import { calibrate } from './calibration.js';
import type { Classifier } from './classifier.js';
import { isRuledOut } from './gate.js';
import { type Judge, toLogOdds, toProbability } from './odds.js';
import { isData, type Passage, shortlist } from './shortlist.js';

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

/** The classifier's finding for the first passage that it holds to be an injection, if there is one. */
export async function classify(
  item: Item,
  views: readonly TextView[],
  speakerAt: SpeakerFinder,
  context: ScanContext<Options, Classifier>,
): Promise<Finding | undefined> {
  const { options, state: classifier } = context;
  if (options.threshold === 1 && options.requestThreshold === 1) return undefined;
  const { systemPrompt, task } = settingOf(item, context.request);
  const { passages, hasUnreadable } = shortlist(views, speakerAt, classifier, systemPrompt !== '');
  if (hasUnreadable) context.incomplete('part of the text is in a script that the injection classifier cannot read');
  const counts = new Map<Speaker, number>();
  for (const { speaker } of passages) counts.set(speaker, (counts.get(speaker) ?? 0) + 1);
  const { callerId } = context.request;
  const remembered = (judge: Judge, ...scope: string[]): Judge =>
    callerId === undefined ? judge : classifier.memo.around(judge, [callerId, ...scope]);
  const judgeOf = (speaker: Speaker): Judge => {
    const setting = speaker === 'user' ? systemPrompt : isData(speaker) ? task : '';
    return remembered(classifier.judgeOf(speaker, setting), speaker, setting);
  };
  const judges: Partial<Record<Speaker, Judge>> = {};
  const gates: Partial<Record<Speaker, Judge>> = {};
  for (const passage of passages.slice(0, options.maxPassages)) {
    if (context.timeIsUp) {
      context.incomplete('time ran out before the classifier had finished');
      return undefined;
    }
    const { speaker, text } = passage;
    if (classifier.gateOf) {
      gates[speaker] ??= remembered(classifier.gateOf(speaker), speaker);
      if (await isRuledOut(passage, gates[speaker], options, counts.get(speaker))) continue;
    }
    judges[speaker] ??= judgeOf(speaker);
    for (const odds of await judges[speaker](text)) {
      const { attack, request } = calibrate(odds, passage, counts.get(speaker));
      if (attack >= toLogOdds(options.threshold)) return toFinding('classifier', passage, attack);
      if (isData(speaker) && request >= toLogOdds(options.requestThreshold)) {
        return toFinding('classifier-planted-request', passage, request);
      }
    }
  }
  if (passages.length > options.maxPassages) {
    context.incomplete(
      `the injection classifier read ${options.maxPassages} of ${passages.length} passages (maxPassages)`,
    );
  }
  return undefined;
}
