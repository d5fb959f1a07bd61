// JSONata tries a filter on every item of a list, unless it is a literal position. This finds the position for
// `list[$$.index - 1]` and `list[id = $$.item.id]` beforehand, so that a loop which looks things up stays linear.
import type jsonata from 'jsonata';
import { isRecord } from '../json-value.js';
import { callOf, hasOnly, type Term, variableName } from './syntax.js';

const ARITHMETIC = new Set<unknown>(['+', '-', '*', '/', '%', '&']);
const SEVERAL = -1;

type Positions = Map<unknown, number>;

/** By list and field. Undefined for a field that does not hold plain values. */
const indexes = new WeakMap<readonly unknown[], Map<string, Positions | undefined>>();

const isName = (step: Term): boolean => step.type === 'name' && hasOnly(step);
const isOuterVariable = (term: Term | undefined): boolean => Boolean(variableName(term));
const isPlain = (value: unknown): boolean => typeof value !== 'object' || value === null;

/** Whether it has the same value for every item. */
function isConstant(term: Term): boolean {
  const [first, ...rest] = term.steps ?? [];
  if (term.type === 'path') return hasOnly(term, 'steps') && isOuterVariable(first) && rest.every(isName);
  if (term.type !== 'binary')
    return isOuterVariable(term) || ((term.type === 'number' || term.type === 'string') && hasOnly(term));
  return (
    ARITHMETIC.has(term.value) &&
    hasOnly(term, 'lhs', 'rhs') &&
    isConstant(term.lhs as Term) &&
    isConstant(term.rhs as Term)
  );
}

/** What a filter looks for: a position, or the value of a field. */
function soughtBy(filter: Term): { readonly value: Term; readonly field?: string } | undefined {
  if (isConstant(filter)) return filter.type === 'number' ? undefined : { value: filter };
  if (filter.type !== 'binary' || filter.value !== '=' || !hasOnly(filter, 'lhs', 'rhs')) return undefined;
  const sides = [filter.lhs, filter.rhs] as Term[];
  const field = sides.find((side) => hasOnly(side, 'steps') && side.steps?.length === 1 && side.steps.every(isName));
  const value = sides.find(isConstant);
  return field && value && { value, field: String(field.steps?.[0]?.value) };
}

function indexOf(list: readonly unknown[], field: string): Positions | undefined {
  const positions: Positions = new Map();
  for (const [at, item] of list.entries()) {
    if (!isRecord(item)) return undefined;
    if (!Object.hasOwn(item, field)) continue;
    if (!isPlain(item[field])) return undefined;
    positions.set(item[field], positions.has(item[field]) ? SEVERAL : at);
  }
  return positions;
}

/** Undefined where a literal position could mean something else than the filter. */
function positionIn(list: readonly unknown[], field: string | undefined, value: unknown): number | undefined {
  if (field === undefined) {
    return Number.isInteger(value) && !Array.isArray(list.at(value as number)) ? (value as number) : undefined;
  }
  const byField = indexes.get(list) ?? new Map<string, Positions | undefined>();
  indexes.set(list, byField);
  if (!byField.has(field)) byField.set(field, indexOf(list, field));
  const positions = byField.get(field);
  if (!positions || !isPlain(value)) return undefined;
  const at = positions.get(value) ?? list.length;
  return at === SEVERAL ? undefined : at;
}

/** Makes `($isList(list) and $find(value); path)`, where `$find` swaps the path's first filter for a position. */
export function withDirectFilter(path: Term, program: jsonata.Expression, id: number): Term {
  const steps = path.steps ?? [];
  const at = steps.findIndex((step, index) => !isName(step) && !(index === 0 && isOuterVariable(step)));
  const { stages = [], ...step } = steps[at] ?? {};
  const filter = stages.length === 1 && isName(step) ? stages[0]?.expr : undefined;
  const sought = filter && soughtBy(filter);
  if (!sought) return path;
  const stage = { ...stages[0] };
  let list: readonly unknown[] = [];
  program.registerFunction(`is list ${id}`, (value: unknown) => {
    stage.expr = filter;
    list = Array.isArray(value) && !('sequence' in value) ? value : [];
    return list.length > 0;
  });
  program.registerFunction(`find ${id}`, (value: unknown) => {
    const position = positionIn(list, sought.field, value);
    if (position !== undefined) stage.expr = { type: 'number', value: position };
  });
  const lhs = callOf(`is list ${id}`, { type: 'path', steps: [...steps.slice(0, at), step] });
  const prepare = { type: 'binary', value: 'and', lhs, rhs: callOf(`find ${id}`, sought.value) };
  return { type: 'block', expressions: [prepare, { ...path, steps: steps.with(at, { ...step, stages: [stage] }) }] };
}
