import type { Plan } from '../accounts/plan-limits.js';
import { conflict, Refusal } from '../base/errors.js';

const QUEUE_RETRY_SECONDS = 5;
const MAX_NAMES_IN_MESSAGE = 20;

export const unprocessable = (message: string, fields: object = {}): Refusal =>
  new Refusal(422, 'validation_error', message, { fields: { error: 'Validation Error', ...fields } });

export const queueFull = (message: string): Refusal =>
  new Refusal(503, 'queue_full', message, {
    fields: { error: 'Service Unavailable' },
    retryAfterSeconds: QUEUE_RETRY_SECONDS,
  });

/** For records whose names need not be unique. */
export function theOne<Found>(kind: string, name: string, found: readonly Found[]): Found {
  if (found.length > 1) throw conflict(`${found.length} ${kind}s are named "${name}". Rename all but one.`);
  if (!found[0])
    throw new Refusal(404, 'not_found', `${kind.replace(/^./, (it) => it.toUpperCase())} not found: "${name}"`);
  return found[0];
}

/** Throws a 409 that names the records which use something. */
export function assertNoUsers(userKind: string, users: readonly { name: string }[], what: string): void {
  if (users.length === 0) return;
  const names = users.slice(0, MAX_NAMES_IN_MESSAGE).map(({ name }) => `"${name}"`);
  if (users.length > names.length) names.push(`${users.length - names.length} more`);
  const [noun, verb] = users.length === 1 ? [userKind, 'uses'] : [`${userKind}s`, 'use'];
  throw conflict(`The ${noun} ${new Intl.ListFormat('en').format(names)} ${verb} ${what}.`);
}

/** `what` starts the text, as in "Workflow limit reached". A null limit is none. */
export function assertUnderPlanLimit(what: string, current: number, limit: number | null, plan: Plan): void {
  if (limit === null || current < limit) return;
  const message = `${current} of ${limit} used on the ${plan.name} plan: ${what.toLowerCase()} limit reached`;
  throw new Refusal(403, 'limit_reached', message, {
    fields: { error: `${what} limit reached`, current, limit, plan: plan.name, current_plan: plan.name },
  });
}
