import type { Owner } from './owner.js';

interface Holding {
  amount: number;
  readonly keys: Map<string, number>;
}

/** How much each account and key holds of something that all share, such as places in a queue or bytes. */
export class Holdings {
  readonly #accounts = new Map<string, Holding>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  /** A whole number; a negative one gives back. */
  add({ account, key = '' }: Owner, amount: number): void {
    let holding = this.#accounts.get(account);
    if (!holding) {
      holding = { amount: 0, keys: new Map() };
      this.#accounts.set(account, holding);
    }
    const ofKey = (holding.keys.get(key) ?? 0) + amount;
    if (ofKey === 0) holding.keys.delete(key);
    else holding.keys.set(key, ofKey);
    if (holding.keys.size === 0) this.#accounts.delete(account);
    holding.amount += amount;
    this.#total += amount;
  }

  ofAccount({ account }: Owner): number {
    return this.#accounts.get(account)?.amount ?? 0;
  }

  ofKey({ account, key = '' }: Owner): number {
    return this.#accounts.get(account)?.keys.get(key) ?? 0;
  }

  /**
   * A dynamic threshold: the more an owner holds, the sooner it is refused, so room is always left for one that holds
   * less. Nobody is refused while the total is below `limit`, which is also what one key alone can have. One account
   * stops at four thirds of it, and all together at twice.
   */
  hasRoom(owner: Owner, limit: number): boolean {
    return this.#total < limit || this.ofKey(owner) + this.ofAccount(owner) + 2 * this.#total < 4 * limit;
  }
}
