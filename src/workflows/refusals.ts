import type { Plan } from '../accounts/plan-limits.js';
import { Refusal } from '../base/errors.js';

const QUEUE_RETRY_SECONDS = 5;

export const unprocessable = (message: string, fields: object = {}): Refusal =>
  new Refusal(422, 'validation_error', message, { fields: { error: 'Validation Error', ...fields } });

export const queueFull = (message: string): Refusal =>
  new Refusal(503, 'queue_full', message, {
    fields: { error: 'Service Unavailable' },
    retryAfterSeconds: QUEUE_RETRY_SECONDS,
  });

/** `what` starts the text, as in "Workflow limit reached". A null limit is none. */
export function assertUnderPlanLimit(what: string, current: number, limit: number | null, plan: Plan): void {
  if (limit === null || current < limit) return;
  const message = `${current} of ${limit} used on the ${plan.name} plan: ${what.toLowerCase()} limit reached`;
  throw new Refusal(403, 'limit_reached', message, {
    fields: { error: `${what} limit reached`, current, limit, plan: plan.name, current_plan: plan.name },
  });
}
