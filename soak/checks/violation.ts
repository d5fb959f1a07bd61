import type { Sent } from '../ledger.js';

export interface Violation {
  /** The promise that was broken. */
  readonly kind:
    | 'lost'
    | 'changed'
    | 'duplicated'
    | 'stored though refused'
    | 'wrong verdict'
    | 'failed'
    | 'miscounted'
    | 'left over'
    | 'damaged'
    | 'surprise'
    | 'memory grows';
  readonly detail: string;
}

export type Violations = Generator<Violation, void>;

export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function* exactlyOnce(what: string, count: number): Violations {
  if (count === 0) yield { kind: 'lost', detail: `${what} is missing` };
  if (count > 1) yield { kind: 'duplicated', detail: `${what} is there ${count} times` };
}

/** What was acknowledged is stored once and under its id, what was refused not at all, and the rest at most once. */
export function* storedAsAnswered(what: string, sent: Sent, stored: readonly { id: string }[] = []): Violations {
  const [first] = stored;
  if (sent.outcome === 'acknowledged' || first) yield* exactlyOnce(what, stored.length);
  if (!first) return;
  if (sent.outcome === 'refused') yield { kind: 'stored though refused', detail: what };
  if (sent.outcome === 'acknowledged' && sent.id !== undefined && first.id !== sent.id) {
    yield { kind: 'changed', detail: `${what} was acknowledged as ${sent.id}, and is stored as ${first.id}` };
  }
}
