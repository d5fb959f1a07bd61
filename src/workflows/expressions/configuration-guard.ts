// Makes an expression fail when it reads a configuration that does not exist, where JSONata would give nothing.
// The check is made as the name is looked up, so it holds for every spelling, and not for a branch that is not taken.
import { isRecord } from '../json-value.js';
import { type Context, membersRead, type Reads } from './context.js';
import { readsOfExpression } from './jsonata-reads.js';
import { type Term, termsIn, variableName } from './syntax.js';

/** Whether the expression is prepared for that configuration to be missing. */
export type IsOptional = (name: string) => boolean;

/** What `$exists`, `??` or `?:` tests. The parser turns `??` into `$exists`, and copies the left side of `?:`. */
function testedBy(term: Term): unknown {
  if (term.type === 'function' && variableName(term.procedure) === 'exists') return term.arguments?.[0];
  if (term.type === 'apply' && variableName(term.rhs?.procedure ?? term.rhs) === 'exists') return term.lhs;
  const isCopy = (a: Term, b: Term): boolean => a.type === 'path' && a.steps?.[0]?.position === b.steps?.[0]?.position;
  return term.type === 'condition' && isCopy(term.condition as Term, term.then as Term) ? term.condition : undefined;
}

export function optionalConfigurationsOf(tree: Term): IsOptional {
  const terms = termsIn(tree);
  // A search of the whole run, such as `**.limit`, tries its name on `config` too.
  const isSearch = terms.some(({ type }) => type === 'wildcard' || type === 'descendant');
  if (isSearch && readsOfExpression(tree) === 'all') return () => true;
  // Without those that lie within another, so that nesting costs nothing.
  const outermost: Term[] = [];
  const seen = new Set<Term>();
  for (const term of terms.map(testedBy) as (Term | undefined)[]) {
    if (!term || seen.has(term)) continue;
    outermost.push(term);
    for (const part of termsIn(term)) seen.add(part);
  }
  const reads = readsOfExpression({ type: 'block', expressions: outermost });
  const names = reads === 'all' ? reads : reads.get('config');
  return (name) => names === 'all' || names?.has(name) === true;
}

/** A key may be left out on purpose, so one that is missing is only reported. */
export function missingKeysOf(
  { reads, isOptional }: { reads: Reads; isOptional: IsOptional },
  config: unknown,
): string[] {
  return [...membersRead(reads, 'config')].flatMap(([name, keys]) => {
    const values = isRecord(config) && Object.hasOwn(config, name) ? config[name] : undefined;
    if (!isRecord(values) || keys === 'all' || isOptional(name)) return [];
    const missing = [...keys.keys()].filter((key) => !Object.hasOwn(values, key));
    return missing.map((key) => `the configuration "${name}" has no "${key}"`);
  });
}

export function guardConfigurations(context: Context, isOptional: IsOptional): Context {
  if (!isRecord(context.config)) return context;
  const config = new Proxy(context.config, {
    getOwnPropertyDescriptor(all, name): PropertyDescriptor | undefined {
      const found = Reflect.getOwnPropertyDescriptor(all, name);
      if (found || typeof name === 'symbol' || isOptional(name)) return found;
      throw new Error(`There is no configuration "${name}".`);
    },
  });
  return { ...context, config };
}
