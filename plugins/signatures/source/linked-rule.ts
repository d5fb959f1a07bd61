// The binding has no namespaces, so each rule is compiled under a number and its references are rewritten to match.
import { findReferences, type ParsedRule } from './rule.js';

/** A rule whose references are resolved. A number is the position of an earlier rule in the same list. */
export interface LinkedRule {
  readonly source: string;
  readonly modules: readonly string[];
  /** The rules that each name in the condition stands for. */
  readonly references: readonly (readonly [string, readonly number[]])[];
  /** The global rules that must hold too. */
  readonly globals: readonly number[];
}

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** No variable in a condition is likely to start with this. */
const NAME_PREFIX = 'sallyport_rule_';

const compiledName = (number: number): string => `${NAME_PREFIX}${number}`;
export const numberOfRule = (compiled: string): number => Number(compiled.slice(NAME_PREFIX.length));

export function dependenciesOf(rule: LinkedRule): number[] {
  return [...rule.globals, ...rule.references.flatMap(([, numbers]) => numbers)];
}

export function renumber<Rule extends LinkedRule>(rule: Rule, move: (number: number) => number): Rule {
  const references = rule.references.map(([name, numbers]) => [name, numbers.map(move)] as const);
  return { ...rule, references, globals: rule.globals.map(move) };
}

const insertion = (at: number, text: string): Edit => ({ start: at, end: at, text });

function conditionEdits(rule: ParsedRule, links: LinkedRule): Edit[] {
  const targets = new Map(links.references);
  const edits = (targets.size > 0 ? findReferences(rule) : []).flatMap(({ text, start, end }) => {
    const numbers = targets.get(text);
    return numbers ? [{ start, end, text: numbers.map(compiledName).join(', ') }] : [];
  });
  const first = rule.condition[0];
  const last = rule.condition.at(-1);
  if (links.globals.length === 0 || !first || !last) return edits;
  const guard = links.globals.map(compiledName).join(' and ');
  return [insertion(first.start, `${guard} and (`), ...edits, insertion(last.end, ')')];
}

/**
 * The rule as it is compiled, line for line. Its patterns become private: the binding would otherwise build an object
 * for each of up to a million matches.
 */
export function renderRule(rule: ParsedRule, links: LinkedRule, number: number): string {
  const headerLines = rule.source.slice(0, rule.nameEnd).replace(/[^\n]/g, '');
  const edits: Edit[] = [
    { start: 0, end: rule.nameEnd, text: `${headerLines}rule ${compiledName(number)}` },
    ...rule.patterns.filter((pattern) => !pattern.isPrivate).map((pattern) => insertion(pattern.end, ' private ')),
    ...conditionEdits(rule, links),
  ];
  let rendered = '';
  let copied = 0;
  for (const { start, end, text } of edits) {
    rendered += rule.source.slice(copied, start) + text;
    copied = end;
  }
  return rendered + rule.source.slice(copied);
}

/** One line that imports `modules`. */
export function renderImports(modules: Iterable<string>): string {
  return [...new Set(modules)].map((name) => `import "${name}"`).join(' ');
}
