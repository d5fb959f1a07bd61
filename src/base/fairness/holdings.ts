import type { Owner } from './owner.js';

const nameOf = ({ account, key = '' }: Owner): string => `${account} ${key}`;

function addTo(amounts: Map<string, number>, name: string, amount: number): void {
  const sum = (amounts.get(name) ?? 0) + amount;
  if (sum === 0) amounts.delete(name);
  else amounts.set(name, sum);
}

/** How much each account and key holds of something that all share, such as places in a queue or bytes. */
export class Holdings {
  readonly #accounts = new Map<string, number>();
  readonly #keys = new Map<string, number>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  /** A whole number; a negative one gives back. */
  add(owner: Owner, amount: number): void {
    addTo(this.#accounts, owner.account, amount);
    addTo(this.#keys, nameOf(owner), amount);
    this.#total += amount;
  }

  ofAccount({ account }: Owner): number {
    return this.#accounts.get(account) ?? 0;
  }

  ofKey(owner: Owner): number {
    return this.#keys.get(nameOf(owner)) ?? 0;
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
