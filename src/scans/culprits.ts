// Content that brought an engine down. A restart costs seconds, so one file sent again and again must not cause more.
import { hash } from 'node:crypto';
import type { ScanJob } from '../engines/job.js';
import type { Store } from '../store/store.js';

const MAX_CULPRITS = 10_000;

/** The name is left out, so that renaming the file does not get it another try. */
function keyOf(accountId: string, { sha256, request, disabledEngines, engineOptions }: ScanJob): string {
  // The key is stored, and passwords could be guessed from it.
  const asked = { ...request, archivePasswords: request.archivePasswords?.length };
  return hash('sha256', JSON.stringify([accountId, sha256, asked, disabledEngines, engineOptions]));
}

/** An entry holds only for the engines and content, as their fingerprint names them, under which it was made. */
export class Culprits {
  readonly #store: Store;
  readonly #known: Map<string, { fingerprint: string; error: string }>;

  constructor(store: Store) {
    this.#store = store;
    const rows = store.all<{ key: string; fingerprint: string; error: string }>('SELECT * FROM culprits');
    this.#known = new Map(rows.map((row) => [row.key, row]));
  }

  errorOf(accountId: string, job: ScanJob, fingerprint: string | undefined): string | undefined {
    if (this.#known.size === 0) return undefined;
    const entry = this.#known.get(keyOf(accountId, job));
    return entry?.fingerprint === fingerprint ? entry?.error : undefined;
  }

  remember(accountId: string, job: ScanJob, fingerprint: string, error: string): Promise<void> {
    const key = keyOf(accountId, job);
    const outdated = [...this.#known].filter(([, entry], index) => {
      return entry.fingerprint !== fingerprint || index <= this.#known.size - MAX_CULPRITS;
    });
    for (const [old] of outdated) this.#known.delete(old);
    this.#known.set(key, { fingerprint, error });
    return this.#store.write(() => {
      for (const [old] of outdated) this.#store.run('DELETE FROM culprits WHERE key = ?', old);
      this.#store.run('INSERT OR REPLACE INTO culprits VALUES (?, ?, ?)', key, fingerprint, error);
    });
  }
}
