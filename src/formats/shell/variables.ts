import type { ShellCommand } from './shell-command.js';

export interface Value {
  /** More than one for an array or a loop's variable. */
  readonly items: readonly string[];
  readonly source: ShellCommand | undefined;
  readonly environment: readonly string[];
}

/** A call gives back its local variables. A definition runs nothing yet, so it gives back all that it set. */
type ScopeKind = 'call' | 'definition';

const PARAMETERS = [...'123456789@*'];

export class Variables {
  readonly #values = new Map<string, Value | undefined>([
    ['IFS', { items: [' '], source: undefined, environment: [] }],
  ]);
  readonly #scopes: { readonly kind: ScopeKind; readonly hidden: Map<string, Value | undefined> }[] = [];

  get isInDefinition(): boolean {
    return this.#scopes.at(-1)?.kind === 'definition';
  }

  get(name: string): Value | undefined {
    return this.#values.get(name);
  }

  set(name: string, value: Value | undefined, isLocal: boolean): void {
    const scope = this.#scopes.at(-1);
    if (scope && (isLocal || scope.kind === 'definition') && !scope.hidden.has(name)) {
      scope.hidden.set(name, this.#values.get(name));
    }
    this.#values.set(name, value);
  }

  enter(kind: ScopeKind): void {
    this.#scopes.push({ kind, hidden: new Map() });
    for (const name of PARAMETERS) if (this.get(name)) this.set(name, undefined, true);
  }

  leave(): void {
    for (const [name, value] of this.#scopes.pop()?.hidden ?? []) this.#values.set(name, value);
  }
}
