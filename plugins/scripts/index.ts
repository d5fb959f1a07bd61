import { type CodeBehaviour, findCodeBehaviours, findEncodedFiles, foldStrings } from 'sallyport/formats';
import {
  type Child,
  defineEngine,
  type Finding,
  type Item,
  type ScanContext,
  type ScanRequest,
  type Severity,
  type Span,
} from 'sallyport/plugin';
import { isConcealed, severityOf } from './behaviour-severity.js';
import { DROPPER_RULES } from './dropper-rules.js';
import { decodesAndRuns, encodedCommands, encodedSources } from './encoded-code.js';
import { focusOf } from './focus.js';
import { INTRUSION_RULES } from './intrusion-rules.js';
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

interface Script {
  /** With its disguised strings spelled out, also those of a PowerShell command inside it. */
  readonly folded: string;
  /** The parts that rules need to read: as written, and of the folded script. */
  readonly writtenFocus: string;
  readonly focus: string;
}

function readScript({ text, type }: Item): Script {
  let folded = foldStrings(text, type.id);
  const holdsPowerShell = type.id !== 'powershell' && WINDOWS.includes(type.id) && /powershell|pwsh/i.test(folded);
  if (holdsPowerShell) folded = foldStrings(folded, 'powershell');
  const focus = focusOf(folded, type.id);
  return { folded, focus, writtenFocus: folded === text ? focus : focusOf(text, type.id) };
}

/** A message, or a block of code in one. Its plain commands are judged where the words around them are read. */
function isPartOfMessage({ role, name }: Item, { scanType }: ScanRequest): boolean {
  return role === 'code' ? /^block-\d/.test(name) : role === 'text' || (role === 'submitted' && scanType === 'payload');
}

function behavioursOf(item: Item, { focus, writtenFocus }: Script, request: ScanRequest): CodeBehaviour[] {
  if (!isPartOfMessage(item, request)) return findCodeBehaviours(focus);
  if (focus === writtenFocus) return [];
  const plain = new Set(findCodeBehaviours(writtenFocus).map((behaviour) => behaviour.id));
  return findCodeBehaviours(focus).filter((behaviour) => !plain.has(behaviour.id));
}

function findingOf({ id, description, severity, evidence }: Verdict, { scanType }: ScanRequest): Finding {
  return {
    rule: id,
    description,
    severity,
    evidence,
    category: scanType === 'payload' ? 'code' : 'malware',
    basis: 'heuristic',
  };
}

function applyRules(item: Item, script: Script, context: ScanContext): void {
  const { focus, writtenFocus } = script;
  const report = (verdict: Verdict, text: string, { start, end }: Span): void => {
    // Rules read a changed text, so the place is looked up again in the original.
    const at = text === item.text ? start : item.text.indexOf(text.slice(start, end));
    const span = at < 0 ? undefined : { start: at, end: at + end - start };
    context.report({ ...findingOf(verdict, context.request), quote: { text, start, end }, span });
  };
  const applyTable = (rules: readonly ScriptRule[], text: string): void => {
    for (const rule of rules) {
      const match = rule.languages.includes(item.type.id) ? findRule(rule, text) : undefined;
      if (match) report(rule, text, spanOf(match));
    }
  };

  applyTable(OBFUSCATION_RULES, writtenFocus);
  applyTable(DROPPER_RULES, focus);
  applyTable(INTRUSION_RULES, focus);
  const concealedName = findConcealedName(writtenFocus, focus, item.type.id);
  if (concealedName) report(CONCEALED_NAME, focus, spanOf(concealedName));

  const reported = new Set<string>();
  for (const behaviour of behavioursOf(item, script, context.request)) {
    const severity = severityOf(behaviour, isConcealed(item));
    if (behaviour.isInert || reported.has(behaviour.id + severity)) continue;
    reported.add(behaviour.id + severity);
    report({ ...behaviour, severity }, focus, behaviour);
  }
}

function* childrenOf(item: Item, { folded, focus }: Script, context: ScanContext): Generator<Child> {
  const commands = /powershell|pwsh/i.test(focus) ? encodedCommands(folded) : [];
  if (commands.length > 0) yield { name: 'decoded.ps1', content: commands.join('\n'), role: 'code' };

  const sources = decodesAndRuns(focus) ? encodedSources(folded, context.maxChildBytes) : [];
  if (sources === 'too-large') context.tooLarge('decoded');
  else {
    const content = sources.filter((source) => !commands.includes(source)).join('\n');
    if (content !== '') yield { name: `decoded.${item.type.extensions[0] ?? 'txt'}`, content, role: 'code' };
  }

  let count = 0;
  for (const { type, bytes } of findEncodedFiles(folded)) {
    if (PROGRAM_TYPES.has(type.id)) context.report(findingOf(CARRIES_PROGRAM, context.request));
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
    const script = readScript(item);
    applyRules(item, script, context);
    for (const child of childrenOf(item, script, context)) {
      if (!(await context.child(child))) break;
    }
  },
});
