// Which failures may pass, and how long to wait for that.
import { Refusal } from '../../base/errors.js';
import { SECOND_MS } from '../../base/units.js';
import { MAX_RETRY_FOR_MS } from '../limits.js';
import type { CompiledNode } from '../nodes/node-type.js';
import { BusyAnswer, CodeFailure, PermanentFailure, RefusedAnswer, waitAskedBy } from '../outcomes.js';

const FIRST_BACKOFF_MS = 500;
/** Short, so that a backlog starts to drain soon after its receiver is back. */
const MAX_BACKOFF_MS = 30 * SECOND_MS;
/** Spreads the retries of runs that failed together. */
const BACKOFF_JITTER = 0.25;
/**
 * Answers that may be meant for every message or for one: a proxy says 404 while its service is down. Each has the
 * failures after which a later run is tried, to tell which it is. Ten take about two minutes.
 */
const FAILURES_BEFORE_PROBE = new Map([
  [401, 10],
  [403, 1],
  [404, 1],
  [500, 10],
]);

export function failuresBeforeProbe(error: unknown): number {
  const isAnswer = error instanceof RefusedAnswer || (error instanceof BusyAnswer && error.waitMs === 0);
  return (isAnswer && FAILURES_BEFORE_PROBE.get(error.status)) || Infinity;
}

/** The wait after the `failures`-th failure in a row. */
export function retryDelayMs(failures: number, error: unknown): number {
  const backoffMs = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1));
  const askedMs = Math.min(MAX_RETRY_FOR_MS, waitAskedBy(error));
  return Math.ceil(Math.max(askedMs, backoffMs * (1 + Math.random() * BACKOFF_JITTER)));
}

/** Whether the fault may lie with a service, and not with this run's data or code. */
export function isOutage({ type }: CompiledNode, error: unknown): boolean {
  if (error instanceof RefusedAnswer) return FAILURES_BEFORE_PROBE.has(error.status);
  const isBadInput = error instanceof Refusal && (error.status === 400 || error.status === 413);
  return type.kind === 'external' && !(isBadInput || error instanceof PermanentFailure || error instanceof CodeFailure);
}
