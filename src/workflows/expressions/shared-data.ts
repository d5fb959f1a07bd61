// Large values that a sandbox process keeps between tasks, so that a loop sends and parses them once and not for each item.
import { LRUCache } from 'lru-cache';
import { MB } from '../../base/units.js';
import { isRecord, JsonValue } from '../json-value.js';
import { type Context, type Reads, weigh } from './context.js';

/** Anything lighter is cheaper to send again. */
const MIN_SHARED_WEIGHT = 100;
const MAX_SHARED_CHARS = 24 * MB;
const MAX_SHARED_VALUES = 100;

export interface SharedValue {
  /** Where it goes in the context, which holds null there. */
  readonly path: readonly string[];
  readonly id: number;
  /** Absent when the process has it. */
  readonly json?: string;
}

export interface PackedContext {
  /** JSON text. */
  readonly context: string;
  readonly shared: readonly SharedValue[];
  /** What the process is to forget after this task. */
  readonly dropped: readonly number[];
}

/** The server's record of what one process holds. A run's values never change, so they are known by identity. */
export class SharedDataSender {
  readonly #dropped: number[] = [];
  readonly #ids = new LRUCache<object | string, number>({
    max: MAX_SHARED_VALUES,
    maxSize: MAX_SHARED_CHARS,
    dispose: (id) => void this.#dropped.push(id),
  });
  #lastId = 0;

  /** `context` was projected by `reads`. Without them, nothing is shared. */
  pack(context: Context, reads?: Reads): PackedContext {
    const shared: SharedValue[] = [];
    const split = (value: unknown, read: Reads, path: string[]): unknown => {
      // These are made anew for each task, also when they are read whole.
      const isMade = path.length === 0 || (path.length === 1 && (path[0] === 'steps' || path[0] === 'config'));
      if (isRecord(value) && (isMade || read !== 'all')) {
        const readOf = (name: string): Reads => (read === 'all' ? read : (read.get(name) as Reads));
        return Object.fromEntries(
          Object.entries(value).map(([name, member]) => [name, split(member, readOf(name), [...path, name])]),
        );
      }
      if (path[0] === 'item' || weigh(value, MIN_SHARED_WEIGHT) <= MIN_SHARED_WEIGHT) return value;
      shared.push({ path, ...this.#share(value as object | string) });
      return null;
    };
    return {
      context: JSON.stringify(reads ? split(context, reads, []) : context),
      shared,
      dropped: this.#dropped.splice(0),
    };
  }

  /** For a process that was replaced, and so holds nothing. */
  forget(): void {
    this.#ids.clear();
  }

  #share(value: object | string): Omit<SharedValue, 'path'> {
    const known = this.#ids.get(value);
    if (known) return { id: known };
    const json = JSON.stringify(value);
    const id = ++this.#lastId;
    this.#ids.set(value, id, { size: Math.min(json.length, MAX_SHARED_CHARS) });
    return { id, json };
  }
}

/** The process's side. */
export class SharedDataReceiver {
  readonly #texts = new Map<number, JsonValue>();
  readonly #guarded = new WeakSet<JsonValue>();
  readonly #filled: unknown[][] = [];

  /** False if the task names a value that was never received. */
  receive({ shared }: PackedContext): boolean {
    for (const { id, json } of shared) if (json !== undefined) this.#texts.set(id, new JsonValue(json));
    return shared.every(({ id }) => this.#texts.has(id));
  }

  textOf(id: number): string {
    return (this.#texts.get(id) as JsonValue).text;
  }

  unpack({ context: text, shared }: PackedContext): Context {
    const context = JSON.parse(text) as Record<string, unknown>;
    for (const { path, id } of shared) {
      const json = this.#texts.get(id) as JsonValue;
      if (!this.#guarded.has(json)) this.#watchEmptyLists(json.value);
      this.#guarded.add(json);
      const holder = path.slice(0, -1).reduce((outer, name) => outer[name] as typeof context, context);
      holder[path.at(-1) as string] = json.value;
    }
    return context;
  }

  finish({ dropped }: PackedContext): void {
    for (const list of this.#filled.splice(0)) list.length = 0;
    for (const id of dropped) this.#texts.delete(id);
  }

  /** JSONata pushes onto an empty list when it groups it, which the next task must not see. */
  #watchEmptyLists(value: unknown): void {
    if (typeof value !== 'object' || value === null) return;
    for (const member of Object.values(value)) this.#watchEmptyLists(member);
    if (!Array.isArray(value) || value.length > 0) return;
    const push = (item: unknown): number => {
      this.#filled.push(value);
      return Array.prototype.push.call(value, item);
    };
    Object.defineProperty(value, 'push', { value: push });
  }
}
