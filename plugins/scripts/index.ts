import { hash } from 'node:crypto';
import {
  type Child,
  defineEngine,
  type Finding,
  type Item,
  type ScanContext,
  type ScanEnd,
  type ScanRequest,
  type Severity,
  type Span,
} from 'sallyport/plugin';
import { type CodeBehaviour, findCodeBehaviours } from '#detection';
import { FILE_TYPES, findEncodedFiles, foldStrings, PatternSet } from '#formats';
import { isConcealed, severityOf } from './behaviour-severity.js';
import { DROPPER_RULES } from './dropper-rules.js';
import { DECODER, decodesAndRuns, encodedCommands, encodedSources } from './encoded-code.js';
import { type Focus, focusOf } from './focus.js';
import { INTRUSION_RULES } from './intrusion-rules.js';
import { languagesOf } from './languages.js';
import { CONCEALED_NAME, findConcealedName, OBFUSCATION_RULES, TELLING_PATTERNS } from './obfuscation-rules.js';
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

const POWERSHELL = /powershell|pwsh/i;
const SIGNS = [...OBFUSCATION_RULES, ...DROPPER_RULES, ...INTRUSION_RULES].map(({ sign }) => sign);
let patterns: PatternSet | undefined;

function withCandidates(text: string): Focus {
  patterns ??= new PatternSet([...SIGNS, ...TELLING_PATTERNS, POWERSHELL, DECODER]);
  return { text, candidates: patterns.candidatesIn(text) };
}

const spanOf = (match: RegExpExecArray): Span => ({ start: match.index, end: match.index + match[0].length });

interface Script {
  /** The type ids of the languages that it is read in. */
  readonly languages: string[];
  /** With its disguised strings spelled out, also those of a PowerShell command inside it. */
  readonly folded: string;
  /** As written, and of the folded script. */
  readonly writtenFocus: Focus;
  readonly focus: Focus;
}

/** One script for each distinct way in which the languages spell out the text's disguised strings. */
function readScripts(text: string, languages: readonly string[]): Script[] {
  const scripts: Script[] = [];
  for (const language of languages) {
    let folded = foldStrings(text, language);
    const holdsPowerShell = language !== 'powershell' && WINDOWS.includes(language) && POWERSHELL.test(folded);
    if (holdsPowerShell) folded = foldStrings(folded, 'powershell');
    const passages = focusOf(folded, language);
    const same = scripts.find((script) => script.folded === folded && script.focus.text === passages);
    if (same) same.languages.push(language);
    else {
      const focus = withCandidates(passages);
      const writtenFocus = folded === text ? focus : withCandidates(focusOf(text, language));
      scripts.push({ languages: [language], folded, focus, writtenFocus });
    }
  }
  return scripts;
}

/** A message, or a block of code in one. Its plain commands are judged where the words around them are read. */
function isPartOfMessage({ role, origin }: Item, { scanType }: ScanRequest): boolean {
  return origin === 'code-block' || role === 'text' || (role === 'submitted' && scanType === 'payload');
}

function behavioursOf(item: Item, { focus, writtenFocus }: Script, request: ScanRequest): CodeBehaviour[] {
  if (!isPartOfMessage(item, request)) return findCodeBehaviours(focus.text);
  if (focus.text === writtenFocus.text) return [];
  const plain = new Set(findCodeBehaviours(writtenFocus.text).map((behaviour) => behaviour.id));
  return findCodeBehaviours(focus.text).filter((behaviour) => !plain.has(behaviour.id));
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

interface Rules {
  readonly forWritten: readonly ScriptRule[];
  readonly forFolded: readonly ScriptRule[];
}

const rulesByLanguages = new Map<string, Rules>();

function rulesFor(languages: readonly string[]): Rules {
  const key = languages.length === 1 ? (languages[0] as string) : languages.toSorted().join();
  const applies = (rule: ScriptRule): boolean => rule.languages.some((language) => languages.includes(language));
  const rules = rulesByLanguages.get(key) ?? {
    forWritten: OBFUSCATION_RULES.filter(applies),
    forFolded: [...DROPPER_RULES, ...INTRUSION_RULES].filter(applies),
  };
  rulesByLanguages.set(key, rules);
  return rules;
}

/** `reported` has what the text has shown in other languages. */
function applyRules(item: Item, script: Script, reported: Set<string>, context: ScanContext): void {
  const { languages, focus, writtenFocus } = script;
  const report = (verdict: Verdict, text: string, { start, end }: Span): void => {
    if (reported.size === reported.add(verdict.id + verdict.severity).size) return;
    // Rules read a changed text, so the place is looked up again in the original.
    const at = text === item.text ? start : item.text.indexOf(text.slice(start, end));
    const span = at < 0 ? undefined : { start: at, end: at + end - start };
    context.report({ ...findingOf(verdict, context.request), quote: { text, start, end }, span });
  };
  const applyTable = (rules: readonly ScriptRule[], { text, candidates }: Focus): void => {
    for (const rule of rules) {
      const match = candidates.has(rule.sign) ? findRule(rule, text) : undefined;
      if (match) report(rule, text, spanOf(match));
    }
  };

  const { forWritten, forFolded } = rulesFor(languages);
  applyTable(forWritten, writtenFocus);
  applyTable(forFolded, focus);
  for (const language of languages) {
    const concealedName = findConcealedName(writtenFocus.text, focus, language);
    if (concealedName) report(CONCEALED_NAME, focus.text, spanOf(concealedName));
  }

  for (const behaviour of behavioursOf(item, script, context.request)) {
    if (!behaviour.isInert)
      report({ ...behaviour, severity: severityOf(behaviour, isConcealed(item)) }, focus.text, behaviour);
  }
}

type Decoded = Child & { readonly content: string | Buffer };

const digestOf = ({ content }: Decoded): string => hash('sha256', content);

const DECODED = { role: 'code', origin: 'decoded' } as const;

function* childrenOf({ languages: [type], folded, focus }: Script, context: ScanContext): Generator<Decoded> {
  const commands = focus.candidates.has(POWERSHELL) && POWERSHELL.test(focus.text) ? encodedCommands(folded) : [];
  if (commands.length > 0) yield { name: 'decoded.ps1', content: commands.join('\n'), ...DECODED, type: 'powershell' };

  const decodes = focus.candidates.has(DECODER) && decodesAndRuns(focus.text);
  const sources = decodes ? encodedSources(folded, context.maxChildBytes) : [];
  if (sources === 'too-large') context.tooLarge('decoded');
  else {
    const content = sources.filter((source) => !commands.includes(source)).join('\n');
    if (content !== '')
      yield {
        name: `decoded.${FILE_TYPES.find(({ id }) => id === type)?.extensions[0] ?? 'txt'}`,
        content,
        ...DECODED,
        type,
      };
  }

  let count = 0;
  for (const { type, bytes } of findEncodedFiles(folded)) {
    if (PROGRAM_TYPES.has(type.id)) context.report(findingOf(CARRIES_PROGRAM, context.request));
    yield { name: `encoded-${++count}`, content: bytes, origin: 'decoded' };
  }
}

/** Reports what the rules find in each script, and yields what it hides. */
function* examine(item: Item, languages: readonly string[], context: ScanContext): Generator<Decoded> {
  const reported = new Set<string>();
  const handed = new Set<string>();
  for (const script of readScripts(item.text, languages)) {
    applyRules(item, script, reported, context);
    for (const child of childrenOf(script, context)) {
      const isRepeat = languages.length > 1 && handed.size === handed.add(digestOf(child)).size;
      if (!isRepeat) yield child;
    }
  }
}

async function handBack(first: Decoded, rest: Iterable<Decoded>, context: ScanContext): Promise<undefined> {
  if (!(await context.child(first))) return;
  for (const child of rest) if (!(await context.child(child))) return;
}

export default defineEngine({
  contract: 1,
  name: 'scripts',
  version: '1.0.0',
  description:
    'Finds obfuscation and dropper behaviour in scripts and macros, and decodes the commands that they hide.',
  technique: 'behaviour',
  runsPer: 'text',
  accepts: ({ type }) => type.isText,

  scan(item, context): ScanEnd | Promise<ScanEnd> {
    const languages = languagesOf(item, context.request);
    if (languages.length === 0) return 'not-applicable';
    const children = examine(item, languages, context);
    const first = children.next();
    // Most scripts hide nothing, and a promise would cost the scan a timer.
    return first.done ? undefined : handBack(first.value, children, context);
  },
});
