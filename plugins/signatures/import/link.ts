// Gathers the rules of an import's files and resolves the names by which they refer to each other.
import type { ImportProblem } from 'sallyport/plugin';
import type { StoredRule } from '../rule-store.js';
import { dependenciesOf, renumber } from '../source/linked-rule.js';
import { findQualifiers, findReferences, type ParsedRule, parseRule } from '../source/rule.js';
import { countLines, splitStatements } from '../source/rule-file.js';
import { KEYWORDS } from '../source/tokens.js';
import { append, IncludeGraph } from './includes.js';

export interface RuleFile {
  readonly name: string;
  readonly source: string;
}

interface FoundRule {
  readonly file: string;
  readonly line: number;
  readonly parsed: ParsedRule;
}

export type Candidate = StoredRule & FoundRule;

export function problemWith(rule: FoundRule, message: string, lineOffset = 0): ImportProblem {
  return { file: rule.file, line: rule.line + lineOffset, message: `Rule ${rule.parsed.name}: ${message}` };
}

class Linker {
  readonly #problems: ImportProblem[];
  readonly #includes: IncludeGraph;
  readonly #modules = new Set<string>();
  readonly #rules: FoundRule[] = [];
  readonly #byName = new Map<string, number[]>();
  readonly #byFile = new Map<string, number[]>();

  constructor(files: readonly RuleFile[], problems: ImportProblem[]) {
    this.#problems = problems;
    this.#includes = new IncludeGraph(files.map((file) => file.name));
    for (const file of files) this.#read(file);
  }

  link(): Candidate[] {
    const globals = this.#globalsByFile();
    return this.#rules.map((rule, number) => ({
      ...rule,
      source: rule.parsed.source,
      modules: findQualifiers(rule.parsed).filter((name) => this.#modules.has(name)),
      references: [...new Set(findReferences(rule.parsed).map(({ text }) => text))]
        .map((name) => [name, this.#resolve(name, number, rule.file)] as const)
        .filter(([, numbers]) => numbers.length > 0),
      globals: rule.parsed.isGlobal ? [] : (globals.get(rule.file) ?? []),
    }));
  }

  #read({ name: file, source }: RuleFile): void {
    for (const { kind, text, line } of splitStatements(source)) {
      if (kind === 'rule') this.#add({ file, line, parsed: parseRule(text) });
      if (kind === 'import') this.#modules.add(text);
      if (kind === 'stray') this.#problems.push({ file, line, message: 'Text outside any rule was ignored' });
      if (kind === 'include' && !this.#includes.add(file, text)) {
        this.#problems.push({ file, line, message: `The included file ${text} is not part of this import` });
      }
    }
  }

  #add(rule: FoundRule): void {
    const { name, unclosed, source } = rule.parsed;
    if (unclosed) {
      const what = unclosed.kind === 'broken' ? 'a string, pattern or comment' : 'its body';
      this.#problems.push(problemWith(rule, `${what} is never closed`, countLines(source.slice(0, unclosed.start))));
      return;
    }
    if (!/^[A-Za-z_]/.test(name)) {
      this.#problems.push(problemWith(rule, 'a name cannot start with a digit'));
      return;
    }
    append(this.#byName, name, this.#rules.length);
    append(this.#byFile, rule.file, this.#rules.length);
    this.#rules.push(rule);
  }

  #rule(number: number): FoundRule {
    return this.#rules[number] as FoundRule;
  }

  #rulesIn(files: Iterable<string>): number[] {
    return [...files].flatMap((file) => this.#byFile.get(file) ?? []);
  }

  /** A name means the rule in the same file, else in an included one, else anywhere in the import. */
  #resolve(name: string, self: number, file: string): number[] {
    if (KEYWORDS.has(name)) return [];
    if (name.endsWith('*')) {
      const fits = (number: number): boolean => this.#rule(number).parsed.name.startsWith(name.slice(0, -1));
      const isVisible = (number: number): boolean => number < self || this.#rule(number).file !== file;
      return this.#rulesIn(this.#includes.reachableFrom(file)).filter((number) => isVisible(number) && fits(number));
    }
    const namesakes = this.#byName.get(name)?.filter((number) => number !== self) ?? [];
    if (namesakes.length < 2) return namesakes;
    for (const near of this.#includes.reachableFrom(file)) {
      const found = namesakes.find((number) => this.#rule(number).file === near);
      if (found !== undefined) return [found];
    }
    return namesakes.slice(0, 1);
  }

  /** A file that belongs to several namespaces is bound only by the global rules that they all have. */
  #globalsByFile(): Map<string, number[]> {
    const byFile = new Map<string, number[]>();
    for (const files of this.#includes.namespaces()) {
      const globals = this.#rulesIn(files).filter((number) => this.#rule(number).parsed.isGlobal);
      for (const file of files) byFile.set(file, byFile.get(file)?.filter((one) => globals.includes(one)) ?? globals);
    }
    return byFile;
  }
}

/** The helpers of a global rule cannot in turn wait for it. */
function freeHelpersOfGlobals(rules: readonly Candidate[]): Candidate[] {
  const helpers = new Set(rules.filter((rule) => rule.parsed.isGlobal));
  for (const rule of helpers) {
    for (const number of rule.references.flatMap(([, numbers]) => numbers)) helpers.add(rules[number] as Candidate);
  }
  return rules.map((rule) => (helpers.has(rule) ? { ...rule, globals: [] } : rule));
}

function sortByDependency(rules: readonly Candidate[], problems: ImportProblem[]): Candidate[] {
  const dependants = new Map<number, number[]>();
  const waitingFor = rules.map((rule, number) => {
    const dependencies = dependenciesOf(rule);
    for (const dependency of dependencies) append(dependants, dependency, number);
    return dependencies.length;
  });
  const order = [...rules.keys()].filter((number) => waitingFor[number] === 0);
  for (const ready of order) {
    for (const number of dependants.get(ready) ?? []) {
      waitingFor[number] = (waitingFor[number] as number) - 1;
      if (waitingFor[number] === 0) order.push(number);
    }
  }
  for (const [number, rule] of rules.entries()) {
    if (waitingFor[number] !== 0)
      problems.push(problemWith(rule, 'it needs rules that refer to each other in a circle'));
  }
  return selectRules(rules, order);
}

/** The rules with these `numbers`, which must include all that they depend on. */
export function selectRules(rules: readonly Candidate[], numbers: readonly number[]): Candidate[] {
  const places = new Map(numbers.map((number, place) => [number, place]));
  return numbers.map((number) => renumber(rules[number] as Candidate, (old) => places.get(old) as number));
}

/** The rules of `files`, each after those that it needs. */
export function linkRules(files: readonly RuleFile[], problems: ImportProblem[]): Candidate[] {
  return sortByDependency(freeHelpersOfGlobals(new Linker(files, problems).link()), problems);
}
