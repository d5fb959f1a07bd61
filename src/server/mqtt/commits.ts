// What an account's connections have received in one turn of the event loop is applied in one write.
import type { Appliance } from '../../app/appliance.js';
import type { Batch } from '../../messaging/publisher.js';

/** A write holds up everything else, so after this long it leaves the rest to the next. */
const MAX_WRITE_MS = 25;

export interface Participant {
  /** Inside the write. `deadline` is a time of `performance.now`. */
  work(batch: Batch, deadline: number): void;
  committed(): void;
  failed(error: unknown): void;
}

export class Commits {
  readonly #appliance: Appliance;
  /** By account. */
  readonly #waiting = new Map<string, Set<Participant>>();

  constructor(appliance: Appliance) {
    this.#appliance = appliance;
  }

  join(accountId: string, participant: Participant): void {
    const waiting = this.#waiting.get(accountId);
    if (waiting) waiting.add(participant);
    else void this.#run(accountId, new Set([participant]));
  }

  async #run(accountId: string, waiting: Set<Participant>): Promise<void> {
    const { store, messaging } = this.#appliance;
    this.#waiting.set(accountId, waiting);
    while (waiting.size > 0) {
      const served: Participant[] = [];
      try {
        await store.write(
          () => {
            const batch = messaging.publisher.openBatch();
            const deadline = performance.now() + MAX_WRITE_MS;
            // One that asks again meanwhile waits for the next write.
            for (const participant of [...waiting]) {
              waiting.delete(participant);
              served.push(participant);
              participant.work(batch, deadline);
              if (performance.now() >= deadline) break;
            }
            batch.end();
          },
          { account: accountId },
        );
      } catch (error) {
        // A write that never began has served nobody, and must not be tried for ever.
        for (const participant of served.length > 0 ? served : [...waiting]) {
          waiting.delete(participant);
          participant.failed(error);
        }
        continue;
      }
      for (const participant of served) participant.committed();
    }
    this.#waiting.delete(accountId);
  }
}
