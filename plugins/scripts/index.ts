import { findCodeBehaviours, findEncodedFiles, foldStrings, parseCodeBehaviours } from 'sallyport/formats';
import { type Child, defineEngine, type Item, type ScanContext, type Severity, type Span } from 'sallyport/plugin';
import { isConcealed, severityOf } from './behaviour-severity.js';
import { DROPPER_RULES } from './dropper-rules.js';
import { encodedCommands, encodedSources } from './encoded-code.js';
import { CONCEALED_NAME, findConcealedName, OBFUSCATION_RULES } from './obfuscation-rules.js';
import { findRule, type ScriptRule, WINDOWS } from './rule.js';

interface Verdict {
  readonly id: string;
  readonly description: string;
  readonly severity: Severity;
  readonly evidence?: string;
}

const CARRIES_PROGRAM: Verdict = {
  id: 'carries-program',
  description: 'The script carries a program as an encoded string.',
  severity: 'medium',
  evidence: 'embedded-program',
};
const PROGRAM_TYPES = new Set(['pe', 'elf', 'macho']);

const spanOf = (match: RegExpExecArray): Span => ({ start: match.index, end: match.index + match[0].length });

/** The script with its disguised strings spelled out, also those of a PowerShell command inside it. */
function fold({ text, type }: Item): string {
  const folded = foldStrings(text, type.id);
  const holdsPowerShell = type.id !== 'powershell' && WINDOWS.includes(type.id) && /powershell|pwsh/i.test(folded);
  return holdsPowerShell ? foldStrings(folded, 'powershell') : folded;
}

/** A block of code in a message. Whether it is run or only talked about is judged where the whole message is read. */
const isQuotedInProse = ({ role, parent }: Item): boolean =>
  role === 'code' && parent?.type.family === 'text' && parent.type.id !== 'html' && parent.type.id !== 'xml';

function applyRules(item: Item, folded: string, context: ScanContext): void {
  const report = ({ id, description, severity, evidence }: Verdict, text: string, { start, end }: Span): void => {
    // Spelling strings out moves the text, so the place is looked up again in the original.
    const at = text === item.text ? start : item.text.indexOf(text.slice(start, end));
    const span = at < 0 ? undefined : { start: at, end: at + end - start };
    context.report({
      rule: id,
      description,
      severity,
      evidence,
      category: 'malware',
      basis: 'heuristic',
      quote: { text, start, end },
      span,
    });
  };
  const applyTable = (rules: readonly ScriptRule[], text: string): void => {
    for (const rule of rules) {
      const match = rule.languages.includes(item.type.id) ? findRule(rule, text) : undefined;
      if (match) report(rule, text, spanOf(match));
    }
  };

  applyTable(OBFUSCATION_RULES, item.text);
  applyTable(DROPPER_RULES, folded);
  const concealedName = findConcealedName(item.text, folded, item.type.id);
  if (concealedName) report(CONCEALED_NAME, folded, spanOf(concealedName));

  if (isQuotedInProse(item)) return;
  const reported = new Set<string>();
  for (const behaviour of folded === item.text ? item.parse(parseCodeBehaviours) : findCodeBehaviours(folded)) {
    const severity = severityOf(behaviour, isConcealed(item));
    if (behaviour.isInert || reported.has(behaviour.id + severity)) continue;
    reported.add(behaviour.id + severity);
    report({ ...behaviour, severity }, folded, behaviour);
  }
}

function* childrenOf(item: Item, folded: string, context: ScanContext): Generator<Child> {
  const commands = encodedCommands(folded);
  if (commands.length > 0) yield { name: 'decoded.ps1', content: commands.join('\n'), role: 'code' };

  const sources = encodedSources(folded, context.maxChildBytes);
  if (sources === 'too-large') context.incomplete('an encoded string unpacks to more than the size budget');
  else {
    const content = sources.filter((source) => !commands.includes(source)).join('\n');
    if (content !== '') yield { name: `decoded.${item.type.extensions[0] ?? 'txt'}`, content, role: 'code' };
  }

  let count = 0;
  for (const { type, bytes } of findEncodedFiles(folded)) {
    if (PROGRAM_TYPES.has(type.id)) {
      const { id, ...fields } = CARRIES_PROGRAM;
      context.report({ rule: id, ...fields, category: 'malware', basis: 'heuristic' });
    }
    yield { name: `encoded-${++count}`, content: bytes };
  }
}

export default defineEngine({
  contract: 1,
  name: 'scripts',
  version: '1.0.0',
  description:
    'Finds obfuscation and dropper behaviour in scripts and macros, and decodes the commands that they hide.',
  technique: 'behaviour',

  accepts: ({ type, role }) => type.family === 'script' || (role === 'code' && type.isText),

  async scan(item, context): Promise<void> {
    const folded = fold(item);
    applyRules(item, folded, context);
    for (const child of childrenOf(item, folded, context)) {
      if (!(await context.child(child))) break;
    }
  },
});
