import { LazyObject } from '../expressions/context.js';
import type { JsonValue } from '../json-value.js';

interface Iteration {
  readonly outer: Scope;
  readonly item: unknown;
  readonly index: number;
}

/** The top level of a run, or one iteration of a loop: the outputs of its nodes, and what its expressions see. */
export class Scope {
  /** Names it among the run's scopes, the same after a restart. */
  readonly path: string;
  readonly outputs = new Map<string, JsonValue>();
  readonly context: LazyObject;
  readonly #outer: Scope | undefined;

  /** `shared` gives the members that are the same throughout the run. */
  constructor(path: string, shared: LazyObject, iteration?: Iteration) {
    this.path = path;
    this.#outer = iteration?.outer;
    const steps = new LazyObject(
      (id) => this.#outputOf(id)?.value,
      () => this.#ids(),
    );
    const member = (name: string): unknown => {
      if (name === 'steps') return steps;
      return name === 'item' || name === 'index' ? iteration?.[name] : shared.get(name);
    };
    this.context = new LazyObject(member, () => ['steps', 'item', 'index', ...shared.names()]);
  }

  #outputOf(id: string): JsonValue | undefined {
    return this.outputs.get(id) ?? (this.#outer ? this.#outer.#outputOf(id) : undefined);
  }

  #ids(): string[] {
    return [...(this.#outer ? this.#outer.#ids() : []), ...this.outputs.keys()];
  }
}
