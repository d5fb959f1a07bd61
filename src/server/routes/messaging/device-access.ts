// What the routes that devices call have in common.
import type { Request } from 'express';
import { z } from 'zod';
import type { Permission } from '../../../accounts/permissions.js';
import type { Principal } from '../../../accounts/principal.js';
import type { RateLimit } from '../../../accounts/rate-limiter.js';
import { invalid, Refusal } from '../../../base/errors.js';
import { compact } from '../../../base/json-text.js';
import { KB, MINUTE_MS, SECOND_MS } from '../../../base/units.js';
import { requireEntity } from '../../../messaging/entity-lookup.js';
import { parseJson } from '../../body.js';
import { RawJson, type Route } from '../../route.js';

/** For a body that holds only ids or filters. */
export const MAX_SMALL_BODY_BYTES = 64 * KB;

type Kind = 'publishes' | 'checks';

export function messagingLimits(kind?: Kind): (principal: Principal) => RateLimit[] {
  return ({ account: { plan }, key, user }) => {
    const caller = key?.id ?? user?.id;
    const perSecond = plan.messagingRequestsPerSecond;
    const perMinute = kind ? plan[`${kind}PerMinute`] : null;
    if (perSecond === null && perMinute === null) return [];
    return [
      { key: `messaging ${caller}`, limit: perSecond, windowMs: SECOND_MS, what: 'messaging requests a second' },
      { key: `${kind} ${caller}`, limit: perMinute, windowMs: MINUTE_MS, what: `${kind} a minute` },
    ];
  };
}

/** For a route that only an entity's key can call. */
export function forDevices(access: Permission, kind?: Kind): Pick<Route, 'tag' | 'access' | 'rateLimits' | 'admit'> {
  return { tag: 'Devices', access, rateLimits: messagingLimits(kind), admit: requireEntity };
}

/** Express hands a HEAD request to the GET handler, which here would use up what nobody receives. */
export function refuseHead({ method, res }: Request): void {
  if (method !== 'HEAD') return;
  res?.setHeader('Allow', 'GET');
  throw new Refusal(405, 'method_not_allowed', 'This route takes GET.');
}

/** A body both parsed and as compact text, in which numbers keep all their digits. */
export function readBoth(text: string, maxDepth?: number): { value: unknown; text: string } {
  const value = parseJson(text, maxDepth);
  if (value === undefined) throw invalid('The request needs a JSON body.');
  return { value, text: compact(text) };
}

export const stateSchema = z.record(z.string(), z.unknown());
export const stateAnswerSchema = z.object({ statusTable: stateSchema });
export const stateAnswer = (state: string): RawJson => new RawJson(`{"statusTable":${state}}`);

export const STATE_WRITES = [
  { method: 'patch', type: 'state_update', verb: 'Merge keys into' },
  { method: 'put', type: 'state_new', verb: 'Replace' },
] as const;
