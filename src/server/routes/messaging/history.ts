import { z } from 'zod';
import type { Appliance } from '../../../app/appliance.js';
import { dataUsageSchema } from '../../../messaging/data-usage.js';
import {
  type MessagePage,
  messageDetailSchema,
  messageFilterSchema,
  messageQuerySchema,
  messageSearchSchema,
} from '../../../messaging/message-history.js';
import { messageSchema } from '../../../messaging/stored-message.js';
import { RawJson, type Route, route } from '../../route.js';
import { MAX_SMALL_BODY_BYTES, messagingLimits } from './device-access.js';

export const messagePageSchema = z.object({ messages: z.array(messageSchema), next_cursor: z.int().nullable() });

export const messagePageAnswer = ({ messages, nextCursor }: MessagePage): RawJson =>
  new RawJson(`{"messages":[${messages.join(',')}],"next_cursor":${nextCursor}}`);

export function historyRoutes({ messaging: { history, dataUsage } }: Appliance): Route[] {
  const tag = 'Messages';
  const listing = { tag, access: 'entity:ListMessages', rateLimits: messagingLimits() } as const;
  return [
    route({
      ...listing,
      method: 'get',
      path: '/api/entities/messages',
      summary: "List the account's publishes, newest first",
      query: messageQuerySchema.extend(messageFilterSchema.shape),
      answer: messagePageSchema,
      handle: async ({ principal, query }) => messagePageAnswer(await history.search(principal.account.id, query)),
    }),
    route({
      ...listing,
      method: 'post',
      path: '/api/entities/messages/search',
      summary: "Search the account's publishes by time, entity and tags",
      isLookup: true,
      body: messageSearchSchema.prefault({}),
      maxBodyBytes: MAX_SMALL_BODY_BYTES,
      answer: messagePageSchema,
      handle: async ({ principal, body }) => messagePageAnswer(await history.search(principal.account.id, body)),
    }),
    route({
      ...listing,
      method: 'get',
      path: '/api/entities/messages/:id',
      summary: 'Read a message, and how far its delivery has come',
      answer: messageDetailSchema,
      handle: ({ principal, id }) => new RawJson(history.get(principal, id)),
    }),
    route({
      tag,
      access: 'message:Read',
      method: 'get',
      path: '/api/account/data-usage',
      summary: "This month's message data against the plan, and messages by day",
      query: z.object({ days: z.coerce.number().int().min(1).max(366).default(30) }),
      answer: dataUsageSchema,
      handle: ({ principal, query }) => dataUsage.usage(principal.account, query.days),
    }),
  ];
}
