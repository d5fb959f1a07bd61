// What expressions and snippets see, and the cutting of it down to what one of them reads. Without that cut, each
// step of a long graph or loop would pay for the size of the whole run.
import { isRecord } from '../json-value.js';

/** An object whose members are found only when asked for. */
export class LazyObject {
  readonly get: (name: string) => unknown;
  readonly names: () => Iterable<string>;

  constructor(get: (name: string) => unknown, names: () => Iterable<string>) {
    this.get = get;
    this.names = names;
  }
}

/** What one expression or snippet is handed. */
export type Context = Readonly<Record<string, unknown>>;

/** The members that are read, or `all`. */
export type Reads = 'all' | ReadonlyMap<string, Reads>;

export function readsOf(paths: readonly (readonly string[])[]): Reads {
  if (paths.some((path) => path.length === 0)) return 'all';
  const tails = new Map<string, (readonly string[])[]>();
  for (const [head = '', ...tail] of paths) {
    if (!tails.has(head)) tails.set(head, []);
    tails.get(head)?.push(tail);
  }
  return new Map([...tails].map(([head, rest]) => [head, readsOf(rest)]));
}

const NO_MEMBERS: ReadonlyMap<string, Reads> = new Map();

/** The members of `steps` or `config` that are read by name. None when it is read whole. */
export function membersRead(reads: Reads, name: 'steps' | 'config'): ReadonlyMap<string, Reads> {
  const members = reads === 'all' ? undefined : reads.get(name);
  return members === undefined || members === 'all' ? NO_MEMBERS : members;
}

/** Plain data that gives the same answers as `value` to those reads. It shares the parts that are read whole. */
export function project(value: unknown, reads: Reads): unknown {
  const isLazy = value instanceof LazyObject;
  if (!isLazy && (reads === 'all' || !isRecord(value))) return value;
  const source = value as Record<string, unknown>;
  const members: [string, unknown][] = [];
  for (const name of reads === 'all' ? (value as LazyObject).names() : reads.keys()) {
    if (!isLazy && !Object.hasOwn(source, name)) continue;
    const member = isLazy ? value.get(name) : source[name];
    if (member !== undefined)
      members.push([name, project(member, reads === 'all' ? reads : (reads.get(name) as Reads))]);
  }
  return Object.fromEntries(members);
}

const CHARS_PER_UNIT = 32;

export const weightOfText = (text: string): number => 1 + Math.floor(text.length / CHARS_PER_UNIT);

/** Looking at an object's first member lists them all, so one that was found heavy is not looked at again. */
const leastWeights = new WeakMap<object, number>();

/** About one unit a value, and past any limit for what holds a function. It stops counting once past `limit`. */
export function weigh(value: unknown, limit: number): number {
  if (typeof value === 'string') return weightOfText(value);
  if (typeof value === 'function') return Infinity;
  let weight = 1;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && weight <= limit; at++) weight += weigh(value[at], limit - weight);
  } else if (isRecord(value)) {
    const least = leastWeights.get(value) ?? 0;
    if (least > limit) return least;
    for (const name in value) {
      if (weight > limit) break;
      weight += weightOfText(name) + weigh(value[name], limit - weight);
    }
    if (weight > limit) leastWeights.set(value, Math.max(weight, Object.keys(value).length));
  }
  return weight;
}
