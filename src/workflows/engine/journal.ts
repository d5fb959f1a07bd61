// Writes one run behind its execution. Whatever changed in a turn of the event loop goes into that turn's commit, so
// a run that needs no I/O is inserted once, already finished. Nothing outside learns of a step before it is on disk:
// answers are read from there, and a step with an effect first waits for `flush`.
import { isOver, type RunRecord, type StepRecord } from '../run-records.js';
import type { EngineParts } from './parts.js';

export class Journal {
  readonly #parts: EngineParts;
  readonly #run: RunRecord;
  readonly #onFailure: (error: unknown) => void;
  readonly #steps = new Set<StepRecord>();
  readonly #notices: string[] = [];
  #isInserted: boolean;
  #hasRunChanged = true;
  #scheduled: Promise<void> | undefined;
  /** After one write has failed, a later one would leave a hole in the record. */
  #failure: { readonly error: unknown } | undefined;

  constructor(parts: EngineParts, run: RunRecord, isStored: boolean, onFailure: (error: unknown) => void) {
    this.#parts = parts;
    this.#run = run;
    this.#isInserted = isStored;
    this.#onFailure = onFailure;
  }

  saveRun(): Promise<void> {
    this.#hasRunChanged = true;
    return this.flush();
  }

  saveStep(step: StepRecord): void {
    this.#steps.add(step);
    void this.flush();
  }

  saveNotice(text: string): void {
    this.#notices.push(text);
    void this.flush();
  }

  /** Resolves once all that has been saved is on disk. A failure is handled, whether or not the caller waits. */
  flush(): Promise<void> {
    if (this.#scheduled) return this.#scheduled;
    this.#scheduled = this.#parts.store.write(() => {
      this.#scheduled = undefined;
      try {
        this.#write();
      } catch (error) {
        this.#failure ??= { error };
        throw error;
      }
    });
    this.#scheduled.catch((error: unknown) => this.fail(error));
    return this.#scheduled;
  }

  /** Nothing more is written, and the run is taken up again from what is on disk. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#onFailure(error);
  }

  /** Inside somebody else's write, which must follow a `flush`. */
  writeStep(step: StepRecord): void {
    if (this.#failure) throw this.#failure.error;
    this.#parts.records.saveStep(this.#run.id, step);
  }

  #write(): void {
    if (this.#failure) throw this.#failure.error;
    const { records, alerts, usage, clock } = this.#parts;
    const run = this.#run;
    if (!this.#isInserted) records.insert(run);
    else if (this.#hasRunChanged) records.update(run);
    for (const step of this.#steps) records.saveStep(run.id, step);
    for (const text of this.#notices.splice(0)) records.addNotice(run.id, text);
    if (isOver(run.status) && run.status !== 'succeeded') records.closeLeftovers(run.id, clock());
    if (this.#hasRunChanged && run.status === 'queued') records.reopenSteps(run.id);
    if (this.#hasRunChanged) alerts.report(run);
    usage.save(run.accountId);
    this.#steps.clear();
    this.#isInserted = true;
    this.#hasRunChanged = false;
  }
}
