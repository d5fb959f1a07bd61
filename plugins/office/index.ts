import { detectType, type OfficeDocument, parseOffice } from 'sallyport/formats';
import { type Child, defineEngine, type Finding, type Item, type ScanContext, type ScanEnd } from 'sallyport/plugin';
import { foldStrings, isProgramName } from '#formats';
import { LINK_RULES } from './link-rules.js';
import { FORMULA_RULES, type MacroRule, VBA_RULES } from './macro-rules.js';
import { namesUnreadMacroSheet } from './macro-sheets.js';
import type { Verdict } from './rule.js';
import { EMBEDDED_PROGRAM, TRAIT_RULES } from './trait-rules.js';

const TYPES = new Set(['doc', 'xls', 'ppt', 'mdb', 'msg', 'msi', 'ole', 'rtf', 'xml', 'csv', 'text']);
/** Inside these, a part may be binary, or named so that it does not look like XML. */
const PART_HOLDERS = new Set(['docx', 'xlsx', 'pptx', 'odf', 'xml', 'eml']);
const BASIC_COMMENT = /^[ \t]{0,64}(?:'|Rem\b|Attribute VB_).*/gim;

function report(
  context: ScanContext,
  { id, description, severity, evidence }: Verdict,
  quote?: Finding['quote'],
): void {
  context.report({ rule: id, description, severity, evidence, quote, category: 'malware', basis: 'heuristic' });
}

function applyMacroRules(rules: readonly MacroRule[], source: string, context: ScanContext): void {
  if (source === '') return;
  const text = foldStrings(source, 'vba').replace(BASIC_COMMENT, '');
  for (const rule of rules) {
    const matches = rule.needs.map((pattern) => pattern.exec(text));
    const last = matches.at(-1);
    if (last && matches.every(Boolean))
      report(context, rule, { text, start: last.index, end: last.index + last[0].length });
  }
}

function applyRules(document: OfficeDocument, context: ScanContext): void {
  // The modules of a project call one another, so they are judged together.
  applyMacroRules(VBA_RULES, document.modules.map((module) => module.source).join('\n'), context);
  applyMacroRules(FORMULA_RULES, document.formulas.join('\n'), context);
  for (const rule of LINK_RULES) {
    const link = document.links.find((candidate) => rule.matches(candidate, context.request));
    if (link) report(context, rule, link.target || undefined);
  }
  for (const trait of document.traits) {
    if (trait === 'encrypted') context.incomplete('the document is password-protected');
    else report(context, TRAIT_RULES[trait]);
  }
}

function* childrenOf(document: OfficeDocument, context: ScanContext): Generator<Child> {
  for (const { name, source } of document.modules) {
    // Every sheet has a module, which is mostly empty.
    if (/^(?!Attribute VB_)[ \t]*\S/m.test(source))
      yield { name: `${name}.vba`, content: source, role: 'code', type: 'vba' };
  }
  if (document.formulas.length > 0)
    yield { name: 'macro-sheet.vba', content: document.formulas.join('\n'), role: 'code', type: 'vba' };
  const commands = document.links.filter(({ kind, target }) => target && (kind === 'dde' || kind === 'program'));
  if (commands.length > 0)
    yield { name: 'links.bat', content: commands.map((link) => link.target).join('\n'), role: 'code', type: 'batch' };

  for (const { name, isPackage, type, origin, read } of document.embedded) {
    const content = read(context.maxChildBytes);
    if (content === 'too-large') {
      context.tooLarge(name);
      if (context.maxChildBytes === 0) break;
      continue;
    }
    if (typeof content === 'string') {
      context.incomplete(`the embedded object could not be unpacked (${content})`, name);
      continue;
    }
    if (isPackage && (isProgramName(name) || detectType(content).family === 'executable'))
      report(context, EMBEDDED_PROGRAM, name);
    yield { name, content, type, origin };
  }

  const text = context.request.scanText ? document.readText() : '';
  if (text !== '') yield { name: 'text.txt', content: text, role: 'text' };
}

function accepts({ type, role, parent, proposedBy }: Item): boolean {
  // The parser knows a binary format by its bytes, and would only read it a second time.
  if (role === 'text' || role === 'code' || (!type.isText && proposedBy !== 'bytes')) return false;
  return TYPES.has(type.id) || (parent !== undefined && PART_HOLDERS.has(parent.type.id));
}

export default defineEngine({
  contract: 1,
  name: 'office',
  version: '1.0.0',
  description:
    'Opens Office, Outlook, RTF and installer files: macros, DDE, remote templates, embedded objects and text.',
  technique: 'static',
  accepts,

  async scan(item, context): Promise<ScanEnd> {
    const document = item.parse(parseOffice);
    if (!document) return 'not-applicable';
    applyRules(document, context);
    if (await namesUnreadMacroSheet(document, item, context)) report(context, TRAIT_RULES['macro-sheet']);
    for (const problem of document.problems) context.incomplete(problem);
    for (const child of childrenOf(document, context)) {
      if (!(await context.child(child))) break;
    }
  },
});
