// A device's own inbox and state.
import { z } from 'zod';
import { ownerOf, requirePermission } from '../../../accounts/principal.js';
import type { Appliance } from '../../../app/appliance.js';
import { checkQuerySchema, MAX_CHECK_LIMIT } from '../../../messaging/inboxes.js';
import { messageSchema } from '../../../messaging/stored-message.js';
import { authenticate } from '../../authenticate.js';
import { flagSchema, RawJson, type Route, route } from '../../route.js';
import {
  forDevices,
  MAX_SMALL_BODY_BYTES,
  readBoth,
  refuseHead,
  STATE_WRITES,
  stateAnswer,
  stateAnswerSchema,
  stateSchema,
} from './device-access.js';
import { MAX_MESSAGE_BODY_BYTES } from './publish.js';

export function inboxRoutes(appliance: Appliance): Route[] {
  const { entityLookup, inboxes } = appliance.messaging;
  return [
    route({
      ...forDevices('entity:CheckMessages', 'checks'),
      method: 'get',
      path: '/api/entities/check_messages',
      summary: 'Take the oldest messages from the inbox',
      isLookup: false,
      query: checkQuerySchema.extend({
        ack: flagSchema.describe('Lease the messages: they come again unless they are acknowledged.'),
      }),
      answer: z.object({ messages: z.array(messageSchema.extend({ expires_at: z.string().optional() })).nullable() }),
      handle: async (call) => {
        refuseHead(call.request);
        const messages = await inboxes.check(entityLookup.caller(call.principal), call.query, {
          signal: () => call.signal,
          isGone: () => !call.request.socket.writable,
          assertAllowed: () => {
            requirePermission(authenticate(appliance, call.request, call.site), 'entity:CheckMessages');
            appliance.blockedIps.assertNotBlocked(call.principal.account, call.address);
          },
        });
        return new RawJson(`{"messages":${messages.length > 0 ? `[${messages.join(',')}]` : null}}`);
      },
    }),
    route({
      ...forDevices('entity:CheckMessages'),
      method: 'post',
      path: '/api/entities/messages/ack',
      summary: 'Acknowledge leased messages',
      body: z.object({ ids: z.array(z.string()).max(MAX_CHECK_LIMIT) }),
      maxBodyBytes: MAX_SMALL_BODY_BYTES,
      answer: z.object({ acknowledged: z.int() }),
      handle: async ({ principal, body }) => ({
        acknowledged: await inboxes.acknowledge(entityLookup.caller(principal), body.ids),
      }),
    }),
  ];
}

export function stateRoutes({ messaging: { entityLookup, states, alarmMonitor }, clock }: Appliance): Route[] {
  const shared = { path: '/api/entities/status-table', answer: stateAnswerSchema };
  return [
    route({
      ...shared,
      ...forDevices('entity:CheckMessages'),
      method: 'get',
      summary: 'Read the state table',
      isLookup: false,
      handle: ({ principal }) => stateAnswer(states.read(entityLookup.caller(principal))),
    }),
    ...STATE_WRITES.map(({ method, type, verb }) =>
      route({
        ...shared,
        ...forDevices('entity:WriteMessages'),
        method,
        summary: `${verb} the state table, without triggering workflows`,
        textBody: stateSchema,
        maxBodyBytes: MAX_MESSAGE_BODY_BYTES,
        handle: async ({ principal, text }) => {
          const { id, plan } = principal.account;
          const entity = entityLookup.caller(principal);
          const write = { type, data: readBoth(text).text, isByDevice: true, owner: ownerOf(principal) };
          const observe = (): void => alarmMonitor.observe(id, entity.no, write, clock());
          return stateAnswer(await states.set(entity, plan, write, observe));
        },
      }),
    ),
  ];
}
