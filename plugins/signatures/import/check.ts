// Has the compiler judge the rules, and drops those that fail along with those that need them.
import type { ImportProblem } from 'sallyport/plugin';
import { dependenciesOf, renderImports, renderRule } from '../source/linked-rule.js';
import { countLines } from '../source/rule-file.js';
import { findErrors } from '../yara-x.js';
import { type Candidate, problemWith, selectRules } from './link.js';

type Failures = Map<number, ImportProblem>;

function findMissingModules(rules: readonly Candidate[]): Failures {
  const modules = [...new Set(rules.flatMap((rule) => rule.modules))];
  const missing = modules.filter((name) => findErrors(renderImports([name])).length > 0);
  const failures: Failures = new Map();
  for (const [number, rule] of rules.entries()) {
    const name = rule.modules.find((module) => missing.includes(module));
    if (name) failures.set(number, problemWith(rule, `the module ${name} is not available`));
  }
  return failures;
}

function findCompileErrors(rules: readonly Candidate[]): Failures {
  const rendered = rules.map((rule, number) => renderRule(rule.parsed, rule, number));
  let nextLine = 2;
  const firstLines = rendered.map((text) => {
    const first = nextLine;
    nextLine += countLines(text) + 1;
    return first;
  });
  const failures: Failures = new Map();
  const source = [renderImports(rules.flatMap((rule) => rule.modules)), ...rendered].join('\n');
  for (const { line = 0, message } of findErrors(source)) {
    const number = firstLines.findLastIndex((first) => first <= line);
    const rule = rules[number];
    if (!rule) throw new Error(`The rules do not compile: ${message}`);
    if (!failures.has(number)) failures.set(number, problemWith(rule, message, line - (firstLines[number] as number)));
  }
  return failures;
}

function withoutFailures(rules: readonly Candidate[], failures: Failures, problems: ImportProblem[]): Candidate[] {
  for (const [number, rule] of rules.entries()) {
    const lost = rules[dependenciesOf(rule).find((dependency) => failures.has(dependency)) ?? -1];
    if (lost) failures.set(number, problemWith(rule, `it needs the rule ${lost.parsed.name}, which was not imported`));
  }
  for (const problem of failures.values()) problems.push(problem);
  const kept = [...rules.keys()].filter((number) => !failures.has(number));
  return selectRules(rules, kept);
}

export function keepValidRules(candidates: readonly Candidate[], problems: ImportProblem[]): Candidate[] {
  let rules = withoutFailures(candidates, findMissingModules(candidates), problems);
  // A syntax error can hide another, so only a clean pass ends the search.
  for (let failures = findCompileErrors(rules); failures.size > 0; failures = findCompileErrors(rules)) {
    rules = withoutFailures(rules, failures, problems);
  }
  return rules;
}
