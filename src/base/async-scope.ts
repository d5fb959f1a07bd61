import { AsyncLocalStorage } from 'node:async_hooks';

/** A value that follows a task through its awaits. While one is open, every promise of the process costs more. */
export class AsyncScope<Value> {
  readonly #storage = new AsyncLocalStorage<Value>();
  #open = 0;

  get value(): Value | undefined {
    return this.#storage.getStore();
  }

  async run<Result>(value: Value, task: () => Result | Promise<Result>): Promise<Result> {
    this.#open++;
    try {
      return await this.#storage.run(value, task);
    } finally {
      if (--this.#open === 0) this.#storage.disable();
    }
  }
}
