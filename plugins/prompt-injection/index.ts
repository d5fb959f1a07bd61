import { normalizeText } from 'sallyport/formats';
import { defineEngine, type Item } from 'sallyport/plugin';
import { type Classifier, openClassifier, shareTables, type Tables } from './classifier/classifier.js';
import { classify } from './classifier/classify.js';
import { classifierImporter } from './classifier/importer.js';
import { OPTIONS, type Options } from './options.js';
import { applyRules } from './rules/apply-rules.js';
import { speakersOf } from './speaker.js';

const OFFICE_PACKAGES = new Set(['docx', 'xlsx', 'pptx', 'odf']);

/** A document's words arrive as a text of their own. Its markup, many times larger, would use up the scan's time. */
const isDocumentMarkup = ({ type, parent }: Item): boolean =>
  type.id === 'xml' && OFFICE_PACKAGES.has(parent?.type.id ?? '');

export default defineEngine<Options, Classifier, Tables>({
  contract: 1,
  name: 'prompt-injection',
  version: '1.0.0',
  description: 'Finds instructions aimed at a language model, with rules and a learned classifier',
  technique: 'text',
  section: 'promptInjection',
  runsPer: 'text',
  options: OPTIONS,
  importers: [classifierImporter],

  prepare: shareTables,
  setup: ({ content, shared }) => openClassifier(content, shared),

  // A payload's code blocks have been read as part of its text.
  accepts: (item, request) =>
    request.scanText && item.type.isText && !(item.role === 'code' && item.parent?.type.isText),

  async scan(item, context): Promise<void> {
    const { views: allViews, plain, incomplete } = item.parse(normalizeText);
    if (incomplete) context.incomplete(incomplete);
    const views = allViews.filter((view) => view === plain || view.kind !== 'original');
    const speakerAt = speakersOf(item, plain.text, context.request);

    const findings = applyRules(item.text, views, speakerAt);
    for (const finding of findings) context.report(finding);
    if (isDocumentMarkup(item)) return;
    const opinion = await classify(item, views, speakerAt, context);
    if (opinion) context.report(opinion);
  },
});
