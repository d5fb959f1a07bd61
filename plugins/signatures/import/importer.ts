import { readFileSync } from 'node:fs';
import { createContent } from 'sallyport/formats';
import type { Importer, ImportProblem, ImportReport, SourceFile } from 'sallyport/plugin';
import { writeRuleSet } from '../rule-store.js';
import { splitStatements } from '../source/rule-file.js';
import { tokenize } from '../source/tokens.js';
import { keepValidRules } from './check.js';
import { type Candidate, linkRules, problemWith, type RuleFile } from './link.js';

const MAX_RULE_FILE_BYTES = 128 * 1024 * 1024;
const RULE_EXTENSION = /\.(yar|yara|yr|rules?)$/i;
const OPENS_LIKE_RULES = /^(?:(?:import|include) "[^"]*" )*(?:(?:private |global )*rule \w+ [:{]|include "[^"]*" ?$)/;
const OPENING_TOKENS = 64;

/** Documentation may quote a rule, so a file without a rule file's extension has to open with one. */
function isRuleFile(file: SourceFile): boolean {
  const head = file.head();
  // Advisories arrive as hundreds of thousands of JSON files.
  if (head.toString('latin1', 0, 1) === '{') return false;
  const content = createContent(head);
  if (!content.type.isText) return false;
  const { text } = content;
  const opening: string[] = [];
  for (const token of tokenize(text)) if (opening.push(token.text) === OPENING_TOKENS) break;
  if (OPENS_LIKE_RULES.test(opening.join(' '))) return true;
  if (!RULE_EXTENSION.test(file.name)) return false;
  return /\.yara?$/i.test(file.name) || splitStatements(text).some(({ kind }) => kind === 'rule');
}

/** Source is compiled as UTF-8, which would change the bytes that a pattern in a legacy code page stands for. */
function escapeLegacyBytes(source: string): string {
  let escaped = '';
  let copied = 0;
  for (const { kind, text, start, end } of tokenize(source)) {
    if (kind !== 'string' && kind !== 'regex') continue;
    escaped += source.slice(copied, start);
    escaped += text.replace(/[\x80-\xff]/g, (character) => `\\x${character.charCodeAt(0).toString(16)}`);
    copied = end;
  }
  return escaped + source.slice(copied);
}

function readRuleFile(file: SourceFile): RuleFile {
  if (file.size > MAX_RULE_FILE_BYTES) throw new Error(`${file.name} is larger than a rule file may be (128 MB)`);
  const bytes = readFileSync(file.path);
  const { text, charset } = createContent(bytes);
  const source = charset === 'windows-1252' ? escapeLegacyBytes(bytes.toString('latin1')) : text;
  return { name: file.name, source: source.replace(/\r\n?/g, '\n') };
}

function reportSharedNames(rules: readonly Candidate[], problems: ImportProblem[]): void {
  const firstByName = new Map<string, Candidate>();
  for (const rule of rules) {
    const first = firstByName.get(rule.parsed.name);
    if (!first) firstByName.set(rule.parsed.name, rule);
    else problems.push(problemWith(rule, `duplicate of the name at ${first.file}:${first.line}; both were imported`));
  }
}

function convert(files: readonly SourceFile[], directory: string): ImportReport {
  const problems: ImportProblem[] = [];
  const rules = keepValidRules(linkRules(files.map(readRuleFile), problems), problems);
  reportSharedNames(rules, problems);
  problems.sort((one, other) => one.file.localeCompare(other.file) || (one.line ?? 0) - (other.line ?? 0));
  const stored = rules.map(({ parsed: _parsed, ...rule }) => rule);
  writeRuleSet(directory, stored);
  return { entries: rules.length, problems };
}

export const ruleImporter: Importer = {
  kind: 'yara-rules',
  description: 'YARA rules',
  claim: (files, forced) =>
    files.filter((file) => isRuleFile(file) || (forced && createContent(file.head()).type.isText)),
  convert,
};
