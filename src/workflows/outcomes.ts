// The errors that cancel a run, suspend it, or decide whether and when a node is retried.

/** Somebody cancelled the run, or its parent ended. */
export class Cancelled extends Error {}

/** The process lets go of the run, which stays as it is on disk and is taken up again from there. */
export class Suspended extends Error {}

/** A node's failure that another attempt cannot mend. */
export class PermanentFailure extends Error {}

/** A service's refusal, with the HTTP status that it has or stands for. */
export class RefusedAnswer extends PermanentFailure {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

/** An expression or a snippet failed. A node's `retry` applies, but waiting for a receiver does not help. */
export class CodeFailure extends Error {}

/** An HTTP answer that may be another next time. */
export class BusyAnswer extends Error {
  readonly status: number;
  /** What its `Retry-After` asks for. */
  readonly waitMs: number;

  constructor(message: string, status: number, waitMs = 0) {
    super(message);
    this.status = status;
    this.waitMs = waitMs;
  }
}

export const waitAskedBy = (error: unknown): number => (error instanceof BusyAnswer ? error.waitMs : 0);
