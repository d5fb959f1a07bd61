import { parsePdf, parsePdfText } from 'sallyport/formats';
import { defineEngine, type Item, type ScanContext } from 'sallyport/plugin';
import { isBarePdf, isDownloadLink } from '#detection';
import { foldStrings } from '#formats';
import { ACTION_RULES, type Rule, SCRIPT_RULES } from './rules.js';
import { StreamScanner } from './streams.js';

/** Symbol fonts give a few characters without a meaning in most documents. */
const NOTABLE_UNREADABLE_CHARACTERS = 200;

function applyRules<Subject>(
  rules: readonly Rule<Subject>[],
  subjects: readonly Subject[],
  quoteOf: (subject: Subject) => string,
  context: ScanContext,
): void {
  for (const { id, description, severity, matches } of rules) {
    const subject = subjects.find(matches);
    if (!subject) continue;
    context.report({
      rule: id,
      description,
      severity,
      category: 'malware',
      basis: 'heuristic',
      quote: quoteOf(subject),
    });
  }
}

function reportLure(item: Item, context: ScanContext): void {
  const link = item
    .parse(parsePdf)
    .actions.find(({ type, target }) => type === 'URI' && isDownloadLink(target, context.request));
  if (!link || !item.parse(isBarePdf)) return;
  context.report({
    rule: 'download-lure',
    description: 'The PDF holds little more than a link to a program or an archive.',
    severity: 'medium',
    category: 'malware',
    basis: 'heuristic',
    evidence: 'download-lure',
    quote: link.target,
  });
}

async function scanText(item: Item, context: ScanContext): Promise<void> {
  const { text, unreadableCharacters, complete } = item.parse(parsePdfText);
  if (!complete) context.incomplete('some of the text could not be extracted');
  if (unreadableCharacters >= NOTABLE_UNREADABLE_CHARACTERS) {
    context.note('Some text of a PDF is in a font that does not name its characters, and was not read.');
  }
  if (text !== '') await context.child({ name: 'text.txt', content: text, role: 'text' });
}

export default defineEngine({
  contract: 1,
  name: 'pdf',
  version: '1.0.0',
  description: 'Opens PDF files: JavaScript, launch actions, attachments, streams and text.',
  technique: 'static',

  accepts: ({ type, role }) => type.id === 'pdf' && role !== 'text',

  async scan(item, context): Promise<void> {
    const pdf = item.parse(parsePdf);
    const scripts = pdf.scripts.map((script) => ({ ...script, source: foldStrings(script.source, 'javascript') }));
    applyRules(ACTION_RULES, pdf.actions, (action) => action.target, context);
    applyRules(SCRIPT_RULES, scripts, (script) => script.source, context);
    if (pdf.encryption === 'locked') return context.incomplete('the PDF is password-protected');
    for (const problem of pdf.problems) context.incomplete(problem);
    reportLure(item, context);

    // A form has hundreds of one-line scripts, and they share their variables: they are scanned as one.
    const code = [...new Set(pdf.scripts.map((script) => script.source))].join('\n');
    const commands = pdf.actions.filter((action) => action.type === 'Launch').map((action) => action.target);
    if (code.trim() !== '')
      await context.child({ name: 'scripts.js', content: code, role: 'code', type: 'javascript' });
    if (commands.some(Boolean))
      await context.child({ name: 'launch.bat', content: commands.join('\n'), role: 'code', type: 'batch' });
    await new StreamScanner(context).scanAll(pdf.streams);
    if (context.request.scanText) await scanText(item, context);
  },
});
