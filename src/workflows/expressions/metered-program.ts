// Runs an expression in the server's process, where it cannot be killed. Every term is charged for, with the weight of
// its value, and an expression that costs too much is given up. It has no effects, so a child process can start over.
import type jsonata from 'jsonata';
import { codeOf } from '../../base/errors.js';
import { isRecord } from '../json-value.js';
import { guardConfigurations, type IsOptional } from './configuration-guard.js';
import { type Context, weigh } from './context.js';
import { isLinearCall } from './meterable.js';
import { isFunction, type Term, termsIn } from './syntax.js';

/** Costs are in units of weight. This is a few milliseconds, beside which the trip to a child process is little. */
export const MAX_COST = 30_000;
export const TERM_COST = 20;
export const MAX_VALUE_WEIGHT = 4000;
/** Work is paid for ahead, by this much at a time. */
const INSTALMENT = 200;
/** A term is charged when it ends, so this bounds those that have only begun. */
export const MAX_OPEN_TERMS = 500;
const TOO_MANY_OPEN_TERMS = 'D1011';

/** Under a name that no expression can spell. */
const METER = 'the meter';
const AFTER_EACH_TERM = Symbol.for('jsonata.__evaluate_exit') as unknown as string;

/** Returns a promise when the work has to wait. */
export type Pay = (cost: number) => Promise<void> | undefined;

interface Meter {
  readonly pay: Pay;
  cost: number;
  paid: number;
}

type Frame = jsonata.Environment & { readonly base: jsonata.Environment };

export class MeteredProgram {
  readonly #program: jsonata.Expression;
  readonly #isOptional: IsOptional;
  /** The terms that are called, each with its arguments. */
  readonly #callees = new Map<Term, readonly Term[]>();
  /** The terms that may give a lambda. Anywhere else it could become data. */
  readonly #lambdaPlaces = new Set<Term>();
  /** The steps of a path only pass on what was weighed before, and the path's value is weighed. */
  readonly #steps = new Set<Term>();
  /** The least weight of data with which it was given up, so that the work is not wasted again. */
  #givenUpAt = Infinity;

  /** `program` is meterable, and was made with a `stack` of MAX_OPEN_TERMS. */
  constructor(program: jsonata.Expression, isOptional: IsOptional) {
    this.#program = program;
    this.#isOptional = isOptional;
    for (const term of termsIn(program.ast() as unknown as Term)) this.#note(term);
    program.assign(AFTER_EACH_TERM, (term: Term, input: unknown, frame: Frame, value: unknown) =>
      charge(frame.base.lookup(METER), this.#costOf(term, input, value)),
    );
  }

  /** `weight` is the context's. Resolves to undefined when the expression was given up. */
  async evaluate(context: Context, weight: number, pay: Pay): Promise<{ readonly json?: string } | undefined> {
    if (weight >= this.#givenUpAt) return undefined;
    const meter: Meter = { pay, cost: weight, paid: weight + INSTALMENT };
    await pay(meter.paid);
    // A copy, since JSONata writes into data that it groups or calls. It takes data with such a key for a function.
    const text = JSON.stringify(context);
    if (text.includes('_jsonata_')) return undefined;
    try {
      const data = guardConfigurations(JSON.parse(text), this.#isOptional);
      return { json: JSON.stringify(await this.#program.evaluate(data, { [METER]: meter })) };
    } catch (error) {
      if (meter.cost <= MAX_COST && codeOf(error) !== TOO_MANY_OPEN_TERMS) throw error;
      this.#givenUpAt = Math.min(this.#givenUpAt, weight);
      return undefined;
    }
  }

  #note(term: Term): void {
    const { type, procedure, rhs, arguments: values = [] } = term;
    if (type === 'function') this.#callees.set(procedure as Term, values);
    if (type === 'apply' && rhs?.type !== 'function') this.#callees.set(rhs as Term, []);
    const statements = type === 'block' ? (term.expressions as Term[]).slice(0, -1) : [];
    for (const place of type === 'bind' ? [rhs as Term] : [...values, ...statements]) this.#lambdaPlaces.add(place);
    // A variable in a later step gives its whole value again for each item.
    const steps = term.steps?.filter(({ type }, at) => type === 'name' || (type === 'variable' && at === 0));
    for (const step of steps ?? []) this.#steps.add(step);
  }

  #costOf(term: Term, input: unknown, value: unknown): number {
    const values = this.#callees.get(term);
    // A name is looked up in every item of a list, and a function may take the input for an argument that is left out.
    const readsInput = !isRecord(input) || values?.length === 0;
    const filters = (term.stages?.length ?? 0) + (term.predicate?.length ?? 0);
    const cost = TERM_COST * (1 + filters) + (readsInput ? costOfValue(input) : 0);
    if (!isFunction(value)) return cost + (this.#steps.has(term) ? 0 : costOfValue(value));
    const { _jsonata_function: isBuiltIn, thunk: isTailCall } = value as Record<string, unknown>;
    if (isBuiltIn) return values && term.type === 'variable' && isLinearCall(term.value, values) ? cost : Infinity;
    return values || this.#lambdaPlaces.has(term) || isTailCall ? cost : Infinity;
  }
}

function costOfValue(value: unknown): number {
  const weight = weigh(value, MAX_VALUE_WEIGHT);
  return weight > MAX_VALUE_WEIGHT ? Infinity : weight;
}

function charge(meter: Meter, cost: number): Promise<void> | undefined {
  meter.cost += cost;
  if (meter.cost > MAX_COST) throw new Error('The expression costs too much for this process.');
  if (meter.cost <= meter.paid) return undefined;
  const due = meter.cost - meter.paid + INSTALMENT;
  meter.paid += due;
  return meter.pay(due);
}
