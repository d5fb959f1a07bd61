// Sending a message as the account, and following any sent message to its answers.
import { z } from 'zod';
import { requirePermission } from '../../../accounts/principal.js';
import type { Appliance } from '../../../app/appliance.js';
import { invalid } from '../../../base/errors.js';
import { isObjectText, jsonWith } from '../../../base/json-text.js';
import {
  commandSchema,
  DEFAULT_WAIT_SECONDS,
  type DeliveryQuery,
  deliveryQuerySchema,
  deliveryReportSchema,
  FIRST_DELIVERIES,
} from '../../../messaging/commands.js';
import { callerTail } from '../../../messaging/entity-lookup.js';
import { MAX_WAIT_SECONDS } from '../../../messaging/inboxes.js';
import { checkIncoming, outgoingSchema } from '../../../messaging/incoming.js';
import { authenticate } from '../../authenticate.js';
import { pageSchema } from '../../resource-routes.js';
import { type Call, flagSchema, RawJson, type Route, route } from '../../route.js';
import { messagingLimits, readBoth } from './device-access.js';
import { MAX_MESSAGE_BODY_BYTES } from './publish.js';

const waitQuerySchema = z.object({
  wait: z
    .union(
      [
        z
          .string()
          .regex(/^\d+(\.\d+)?$/)
          .transform((seconds) => Math.min(Number(seconds), MAX_WAIT_SECONDS)),
        flagSchema.transform((isSet) => (isSet ? DEFAULT_WAIT_SECONDS : 0)),
      ],
      'must be a number of seconds, or true',
    )
    .default(0)
    .describe(`Seconds to wait for every answer, capped at ${MAX_WAIT_SECONDS}. \`true\` is ${DEFAULT_WAIT_SECONDS}.`),
});
type WaitingCall = Call<z.infer<typeof waitQuerySchema>>;

export function commandRoutes(appliance: Appliance): Route[] {
  const { store, audit, clock } = appliance;
  const { entityLookup, publisher, commands, inboxes } = appliance.messaging;
  const bodySchema = outgoingSchema.omit({ msg_type: true });
  const sentSchema = deliveryReportSchema.pick({ id: true, recipients: true });
  const sending = {
    method: 'post',
    access: 'message:Write',
    query: waitQuerySchema,
    maxBodyBytes: MAX_MESSAGE_BODY_BYTES,
    status: 201,
    answer: z.union([sentSchema, deliveryReportSchema]),
  } as const;

  const report = async (call: WaitingCall, id: string, query: DeliveryQuery): Promise<RawJson> => {
    const { principal } = call;
    const sent = commands.find(
      principal.account.id,
      id,
      principal.entityId ? entityLookup.caller(principal) : undefined,
    );
    if (call.query.wait > 0) {
      await commands.awaitAnswers(sent, call.query.wait, call.signal, () => inboxes.isClosing);
      authenticate(appliance, call.request, call.site);
    }
    return new RawJson(commands.report(sent, query));
  };

  const send = async (call: WaitingCall, dest?: string): Promise<z.infer<typeof sentSchema> | RawJson> => {
    const { principal } = call;
    const { account } = principal;
    const { value, text } = readBoth(call.text);
    if (!isObjectText(text)) throw invalid('The request body must be a JSON object.');
    const fields = { msg_type: 'publish', ...(value as object), ...(dest && { dest }) };
    const message = checkIncoming(fields, text, account.plan, clock());
    const sent = await store.write(() => {
      const { id, recipients } = publisher.acceptOne({ account, source: callerTail(principal) }, message);
      audit.record(principal, 'send', 'message', { id }, { dest: message.dest, tags: message.tags, recipients });
      return { id, recipients };
    });
    return call.query.wait > 0 ? report(call, sent.id, FIRST_DELIVERIES) : sent;
  };

  return [
    route({
      ...sending,
      tag: 'Entities',
      path: '/api/entities/:id/messages',
      summary: 'Send a message to an entity, and with `wait` get its answer',
      textBody: bodySchema.omit({ dest: true }),
      handle: (call) => send(call, entityLookup.byId(call.principal.account.id, call.id).name),
    }),
    route({
      ...sending,
      tag: 'Messages',
      path: '/api/messages',
      summary: 'Publish as the account, to an entity or by tags, and with `wait` get the answers',
      textBody: bodySchema,
      handle: (call) => send(call),
    }),
    route({
      method: 'get',
      tag: 'Messages',
      path: '/api/messages/:id/deliveries',
      summary: "Read each receiver's status and answer. Needs `message:Read`; an entity sees what it has sent",
      access: 'authenticated',
      admit: (principal) => requirePermission(principal, principal.entityId ? 'entity:WriteMessages' : 'message:Read'),
      rateLimits: messagingLimits(),
      query: deliveryQuerySchema.extend(waitQuerySchema.shape),
      answer: deliveryReportSchema,
      handle: (call) => report(call, call.id, call.query),
    }),
    route({
      method: 'get',
      tag: 'Entities',
      path: '/api/entities/:id/commands',
      summary: 'List what was sent to an entity, newest first, with its status and answer',
      access: 'message:Read',
      query: deliveryQuerySchema,
      answer: pageSchema('commands', commandSchema),
      handle: async ({ principal, id, query }) => {
        const { items, ...position } = await commands.sentTo(entityLookup.byId(principal.account.id, id), query);
        return new RawJson(jsonWith(position, { commands: `[${items.join(',')}]` }));
      },
    }),
  ];
}
