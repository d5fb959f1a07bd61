/** Stops a piece of work and all beneath it. An AbortController costs more than a small step, so one is made on demand. */
export class Stop {
  reason: Error | undefined;
  /** Parts it from its parent, once the work is over. */
  readonly release: () => void;
  readonly #listeners = new Set<(reason: Error) => void>();
  #controller: AbortController | undefined;

  constructor(parent?: Stop) {
    this.release = parent?.onStop((reason) => this.stop(reason)) ?? ((): void => {});
  }

  /** The first reason stands. */
  stop(reason: Error): void {
    if (this.reason) return;
    this.reason = reason;
    for (const listener of this.#listeners) listener(reason);
    this.#listeners.clear();
    this.#controller?.abort(reason);
  }

  /** Calls `listener` at once if already stopped. Returns how to stop listening. */
  onStop(listener: (reason: Error) => void): () => void {
    if (this.reason) listener(this.reason);
    else this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  throwIfStopped(): void {
    if (this.reason) throw this.reason;
  }

  /** Settles as `work` does, or rejects as soon as this stops. */
  race<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const ignore = this.onStop(reject);
      work.then(resolve, reject).then(ignore, ignore);
    });
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.reason) this.#controller.abort(this.reason);
    return this.#controller.signal;
  }
}
