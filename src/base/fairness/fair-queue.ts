// Start-time fair queueing on two levels: the account that has been charged least goes next, and within it the key.
import type { Owner } from './owner.js';

interface Flow<Content> {
  readonly content: Content;
  charged: number;
  isWaiting: boolean;
}

class Level<Content> {
  /** By their charges. Equals stand in the order in which they came. */
  readonly waiting: Flow<Content>[] = [];
  #flows = new Map<string, Flow<Content>>();
  readonly #create: () => Content;
  /** Nobody counts as charged less than this, so idling saves nothing up. */
  #virtualTime = 0;

  constructor(create: () => Content) {
    this.#create = create;
  }

  flowOf(name: string): Flow<Content> {
    let flow = this.#flows.get(name);
    if (!flow) {
      flow = { content: this.#create(), charged: this.#virtualTime, isWaiting: false };
      this.#flows.set(name, flow);
    }
    return flow;
  }

  enter(flow: Flow<Content>): void {
    if (flow.isWaiting) return;
    flow.isWaiting = true;
    flow.charged = Math.max(flow.charged, this.#virtualTime);
    let low = 0;
    for (let high = this.waiting.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((this.waiting[middle] as Flow<Content>).charged <= flow.charged) low = middle + 1;
      else high = middle;
    }
    this.waiting.splice(low, 0, flow);
  }

  /** Charges are forgotten once nobody waits, since nobody was then kept waiting by them. */
  served(flow: Flow<Content>, hasMore: boolean): void {
    this.#virtualTime = (this.waiting[0] as Flow<Content>).charged;
    this.#leave(flow);
    if (hasMore) this.enter(flow);
    // A cleared map's table would keep all later ones alive until a full collection.
    else if (this.waiting.length === 0) this.#flows = new Map();
  }

  charge(flow: Flow<Content>, cost: number): void {
    flow.charged += cost;
    if (!flow.isWaiting) return;
    this.#leave(flow);
    this.enter(flow);
  }

  #leave(flow: Flow<Content>): void {
    this.waiting.splice(this.waiting.indexOf(flow), 1);
    flow.isWaiting = false;
  }
}

/** One key's items keep their order. Whoever takes an item reports its cost with `charge`. */
export class FairQueue<Item extends { readonly owner: Owner }> {
  readonly #accounts = new Level(() => new Level<Item[]>(() => []));
  #size = 0;

  get size(): number {
    return this.#size;
  }

  push(item: Item): void {
    const { account, key } = this.#flowsOf(item.owner);
    key.content.push(item);
    account.content.enter(key);
    this.#accounts.enter(account);
    this.#size++;
  }

  /** The item whose turn it is, among those that are first for their key and that `accepts` takes. */
  peek(accepts?: (item: Item) => boolean): Item | undefined {
    for (const account of this.#accounts.waiting) {
      for (const key of account.content.waiting) {
        const item = key.content[0] as Item;
        if (!accepts || accepts(item)) return item;
      }
    }
    return undefined;
  }

  /** Removes what `peek` gives. */
  take(accepts?: (item: Item) => boolean): Item | undefined {
    const item = this.peek(accepts);
    if (!item) return undefined;
    const { account, key } = this.#flowsOf(item.owner);
    key.content.shift();
    account.content.served(key, key.content.length > 0);
    this.#accounts.served(account, account.content.waiting.length > 0);
    this.#size--;
    return item;
  }

  /** In any one unit. A negative cost corrects an estimate. */
  charge(owner: Owner, cost: number): void {
    const { account, key } = this.#flowsOf(owner);
    account.content.charge(key, cost);
    this.#accounts.charge(account, cost);
  }

  #flowsOf(owner: Owner): { account: Flow<Level<Item[]>>; key: Flow<Item[]> } {
    const account = this.#accounts.flowOf(owner.account);
    return { account, key: account.content.flowOf(owner.key ?? '') };
  }
}
