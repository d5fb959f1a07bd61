// A file that ends the server would do so again at every start. So a queued file's attempt is counted on disk before
// its scan, and the count stays only if the server does end.
import { setTimeout as sleep } from 'node:timers/promises';
import { STORAGE_RETRY_MS, storageFaultOf } from '../store/storage-faults.js';
import type { Store } from '../store/store.js';
import type { Scanner } from './scanner.js';

const MAX_ATTEMPTS = 10;

export interface QueuedFile {
  readonly id: string;
  readonly attempts: number;
}

export class Attempts {
  readonly #store: Store;
  readonly #scanner: Scanner;
  readonly #update: string;
  /** The files whose count is one too high, because the disk had no room to take it back. */
  readonly #overcounted = new Set<string>();

  /** `table` is SQL from our source. */
  constructor(store: Store, scanner: Scanner, table: string) {
    this.#store = store;
    this.#scanner = scanner;
    this.#update = `UPDATE ${table} SET attempts = ? WHERE id = ?`;
  }

  /** `scan` and `giveUp` take the file off its queue. `giveUp` is told why the scan could not run. */
  async make(file: QueuedFile, scan: () => Promise<unknown>, giveUp: (why: string) => Promise<unknown>): Promise<void> {
    const earlier = file.attempts - Number(this.#overcounted.has(file.id));
    try {
      if (earlier < MAX_ATTEMPTS) await this.#counted(file.id, earlier, scan);
      else await giveUp(`the server ended ${MAX_ATTEMPTS} times during it.`);
    } catch (error) {
      // The next file would fare no better, and a long queue must not spin against a full disk.
      if (storageFaultOf(error)) await sleep(STORAGE_RETRY_MS);
      throw error;
    }
  }

  async #counted(id: string, earlier: number, scan: () => Promise<unknown>): Promise<void> {
    const save = (attempts: number): Promise<unknown> =>
      this.#store.write(() => this.#store.run(this.#update, attempts, id));
    // A server that ends while its engines load has not met the file.
    await this.#scanner.enginesLoaded();
    await save(earlier + 1);
    this.#overcounted.delete(id);
    try {
      await scan();
    } catch (error) {
      await save(earlier).catch(() => this.#overcounted.add(id));
      throw error;
    }
  }
}
