import { hash } from 'node:crypto';

/** Choices that follow from a seed. Each actor forks its own, so that timing does not change what it draws. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  fork(name: string): Random {
    return new Random(`${this.#seed}/${name}`);
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + (hash('sha256', `${this.#seed} ${this.#draws++}`, 'buffer').readUInt32BE() % (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.between(0, left.length - 1), 1));
  }
}
