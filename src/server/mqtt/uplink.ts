// What a device's publish does, by its topic.
import { type Principal, requirePermission } from '../../accounts/principal.js';
import type { Appliance } from '../../app/appliance.js';
import { invalid, Refusal } from '../../base/errors.js';
import { isObjectText, membersOf, objectOf } from '../../base/json-text.js';
import { KB, SECOND_MS } from '../../base/units.js';
import type { Batch } from '../../messaging/publisher.js';
import { messagingLimits } from '../routes/messaging/device-access.js';
import type { Device } from './device.js';
import { messageFrom, messagesOf, readPayload } from './payloads.js';
import {
  ATTRIBUTES_REQUEST,
  ATTRIBUTES_RESPONSE,
  RPC_REQUEST,
  RPC_RESPONSE,
  requestIdOf,
  TELEMETRY,
} from './topics.js';

/** Unacknowledged publishes that a client is told it may have. */
export const RECEIVE_MAXIMUM = 1024;

const readLimits = messagingLimits();
const publishLimits = messagingLimits('publishes');

export interface Publication {
  readonly topic: string;
  readonly payload: Buffer;
  readonly properties?: { readonly messageExpiryInterval?: number };
}

export interface Response {
  readonly topic: string;
  readonly payload: string;
}

/** Counts the publish against the plan's rates. Returns 0, or else how many milliseconds it must wait. */
export function takeRate({ limiter }: Appliance, principal: Principal, topic: string): number {
  const limits = (topic.startsWith(ATTRIBUTES_REQUEST) ? readLimits : publishLimits)(principal);
  try {
    if (limits.length > 0) limiter.take(...limits);
    return 0;
  } catch (error) {
    if (error instanceof Refusal) return (error.retryAfterSeconds ?? 1) * SECOND_MS;
    throw error;
  }
}

/** ThingsBoard keeps "client" and "shared" attributes apart. Here both are the one state table. */
function attributesFor(request: string, state: string): string {
  if (!isObjectText(request) && request !== '""') throw invalid('A request for attributes must be a JSON object.');
  const asked = JSON.parse(request) as Record<string, unknown>;
  const scopes = ['client', 'shared'].filter((scope) => asked[`${scope}Keys`] != null);
  if (scopes.length === 0) return `{"client":${state},"shared":${state}}`;
  const members = [...membersOf(state)];
  return objectOf(
    scopes.map((scope) => {
      const given = asked[`${scope}Keys`];
      if (typeof given !== 'string') throw invalid(`${scope}Keys: must be a string of keys, with commas between`);
      const keys = new Set(given.split(',').map((key) => key.trim()));
      return [scope, given === '' ? state : objectOf(members.filter(([key]) => keys.has(key)))];
    }),
  );
}

/** ThingsBoard's SDKs ask for these when they connect, and pace and split their messages by them. */
function sessionLimits(principal: Principal): string {
  const rates = publishLimits(principal).flatMap(({ limit, windowMs }) =>
    limit === null ? [] : `${limit}:${windowMs / SECOND_MS}`,
  );
  const messages = rates.join(',') || null;
  return JSON.stringify({
    maxPayloadSize: principal.account.plan.maxMessageKb * KB,
    maxInflightMessages: RECEIVE_MAXIMUM,
    rateLimits: { messages, telemetryMessages: messages, telemetryDataPoints: null },
  });
}

/** Inside a write. Returns the response, if the publish asks for one. Throws a `Refusal`. */
export function applyPublish(
  { messaging }: Appliance,
  { principal, entity }: Device,
  { topic, payload: bytes, properties }: Publication,
  batch: Batch,
): Response | undefined {
  const { plan } = principal.account;
  const payload = readPayload(topic, bytes);
  const attributesId = requestIdOf(topic, ATTRIBUTES_REQUEST);
  if (attributesId) {
    requirePermission(principal, 'entity:CheckMessages');
    const attributes = attributesFor(payload.data, messaging.states.read(entity));
    return { topic: ATTRIBUTES_RESPONSE + attributesId, payload: attributes };
  }
  const callId = requestIdOf(topic, RPC_REQUEST);
  if (callId && JSON.parse(payload.data)?.method === 'getSessionLimits') {
    return { topic: RPC_RESPONSE + callId, payload: sessionLimits(principal) };
  }
  requirePermission(principal, 'entity:WriteMessages');
  const answeredId = requestIdOf(topic, RPC_RESPONSE);
  // An answer to a command that is gone is kept as any other publish is.
  if (answeredId && messaging.answers.byNumber(entity, Number(answeredId)) !== undefined) {
    const answer = { ...messageFrom('client_cmd_resp', { ...payload, tags: [] }, plan), replyTo: Number(answeredId) };
    batch.accept(principal.account, entity, [answer]);
    return undefined;
  }
  const messages = messagesOf(topic, payload, plan, batch.now);
  const seconds = properties?.messageExpiryInterval;
  const expiring = seconds ? messages.map((one) => ({ ...one, expiresAt: batch.now + seconds * SECOND_MS })) : messages;
  batch.accept(principal.account, entity, expiring);
  // One `nan` from a failed sensor hides the whole reading from alarms, so somebody must hear of it.
  if (payload.isRaw && topic === TELEMETRY) {
    messaging.alerts.raise(principal.account.id, {
      type: 'validation_failed',
      severity: 'warning',
      message: `Telemetry from ${entity.name} is not JSON. It is kept as a string, which charts and alarms cannot read.`,
      entity,
      subject: topic,
      details: { topic },
    });
  }
  return undefined;
}
