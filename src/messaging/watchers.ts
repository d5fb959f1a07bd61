/** Listeners by the number of what they watch. They run just after a commit, so they must not throw. */
export class Watchers<Change = void> {
  readonly #listeners = new Map<number, Set<(change: Change) => void>>();

  /** Returns how to stop. */
  add(no: number, listener: (change: Change) => void): () => void {
    const listeners = this.#listeners.get(no) ?? new Set();
    this.#listeners.set(no, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#listeners.delete(no);
    };
  }

  count(no: number): number {
    return this.#listeners.get(no)?.size ?? 0;
  }

  notify(no: number, change: Change): void {
    for (const listener of this.#listeners.get(no) ?? []) listener(change);
  }

  notifyAll(change: Change): void {
    for (const no of this.#listeners.keys()) this.notify(no, change);
  }

  /** Resolves at the next change, after the time, or when the signal aborts. */
  next(no: number, timeoutMs: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        stop();
        resolve();
      };
      const timer = setTimeout(wake, signal.aborted ? 0 : Math.ceil(timeoutMs));
      const stop = this.add(no, wake);
      signal.addEventListener('abort', wake);
    });
  }
}
