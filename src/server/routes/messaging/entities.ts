// The register of devices, and what the account can see and do on one of them.
import { changesBetween } from '../../../accounts/audit-changes.js';
import type { Appliance } from '../../../app/appliance.js';
import { jsonWith } from '../../../base/json-text.js';
import { MB } from '../../../base/units.js';
import {
  bulkInputSchema,
  bulkResultSchema,
  entityChangesSchema,
  entityInputSchema,
  entityQuerySchema,
  entitySchema,
  newEntitySchema,
} from '../../../messaging/entity-schema.js';
import { messageQuerySchema, storedTypeSchema } from '../../../messaging/message-history.js';
import { heartbeatQuerySchema, heartbeatViewSchema } from '../../../messaging/presence.js';
import { pageSchema, resourceRoutes } from '../../resource-routes.js';
import { RawJson, type Route, route, type TaggedRecord } from '../../route.js';
import { readBoth, STATE_WRITES, stateAnswer, stateAnswerSchema, stateSchema } from './device-access.js';
import { messagePageAnswer, messagePageSchema } from './history.js';
import { MAX_MESSAGE_BODY_BYTES } from './publish.js';

const tag = 'Entities';
const MAX_BULK_BODY_BYTES = 4 * MB;

function registerRoutes({ messaging: { entities } }: Appliance): Route[] {
  return [
    route({
      method: 'post',
      path: '/api/entities/bulk',
      tag,
      summary: 'Register up to 100 entities',
      access: 'entity:Write',
      body: bulkInputSchema,
      maxBodyBytes: MAX_BULK_BODY_BYTES,
      status: 201,
      answer: bulkResultSchema,
      handle: ({ principal, body }) => entities.createMany(principal, body),
    }),
    ...resourceRoutes({
      path: '/api/entities',
      tag,
      noun: 'an entity',
      plural: 'entities',
      access: { read: 'entity:Read', write: 'entity:Write' },
      view: entitySchema,
      live: ['status', 'online', 'lastSeenAt'],
      listQuery: entityQuerySchema,
      list: ({ account }, query) => entities.list(account.id, query),
      get: ({ account }, id) => entities.get(account.id, id),
      create: {
        body: entityInputSchema,
        answer: newEntitySchema,
        run: (principal, input) => entities.create(principal, input),
      },
      update: { body: entityChangesSchema, run: (principal, id, changes) => entities.update(principal, id, changes) },
      delete: (principal, id) => entities.delete(principal, id),
    }),
    route({
      method: 'post',
      path: '/api/entities/:id/rotate-key',
      tag,
      summary: 'Give an entity a new secret; the old one stops working at once',
      access: 'entity:Write',
      answer: newEntitySchema,
      handle: ({ principal, id }) => entities.rotateKey(principal, id),
    }),
  ];
}

const stateRecord = ({ messaging: { entityLookup, states } }: Appliance): TaggedRecord => ({
  read: ({ account }, id) => stateAnswer(states.read(entityLookup.byId(account.id, id))),
});

function inspectionRoutes(appliance: Appliance): Route[] {
  const { entityLookup, history, presence } = appliance.messaging;
  const record = stateRecord(appliance);
  const reading = { method: 'get', tag, access: 'message:Read' } as const;
  return [
    route({
      ...reading,
      path: '/api/entities/:id/status-table',
      summary: "Read an entity's state table",
      record,
      answer: stateAnswerSchema,
      handle: ({ principal, id }) => record.read(principal, id) as RawJson,
    }),
    route({
      ...reading,
      path: '/api/entities/:id/messages',
      summary: 'List the messages of one type that an entity sent or received, newest first',
      query: messageQuerySchema.omit({ entity_name: true }).extend({ msg_type: storedTypeSchema }),
      answer: messagePageSchema,
      handle: async ({ principal: { account }, id, query }) => {
        const search = { ...query, entity_name: entityLookup.byId(account.id, id).name };
        return messagePageAnswer(await history.search(account.id, search, query.msg_type));
      },
    }),
    route({
      ...reading,
      path: '/api/entities/:id/heartbeats',
      summary: "List an entity's heartbeats, newest first",
      query: heartbeatQuerySchema,
      answer: pageSchema('heartbeats', heartbeatViewSchema),
      handle: async ({ principal, id, query }) => {
        const { items, ...position } = await presence.heartbeats(entityLookup.byId(principal.account.id, id), query);
        return new RawJson(jsonWith(position, { heartbeats: `[${items.join(',')}]` }));
      },
    }),
  ];
}

function stateRoutes(appliance: Appliance): Route[] {
  const {
    messaging: { entityLookup, states },
    audit,
  } = appliance;
  const writing = { tag, access: 'message:Write', maxBodyBytes: MAX_MESSAGE_BODY_BYTES } as const;
  return STATE_WRITES.map(({ method, type, verb }) =>
    route({
      ...writing,
      method,
      path: '/api/entities/:id/status-table',
      summary: `${verb} an entity's state table, without triggering workflows`,
      record: stateRecord(appliance),
      textBody: stateSchema,
      answer: stateAnswerSchema,
      handle: async ({ principal, id, text }) => {
        const entity = entityLookup.byId(principal.account.id, id);
        const record = (before: string, after: string): void => {
          const changes = changesBetween(
            { state: JSON.parse(before) },
            { state: JSON.parse(after) },
            { freeText: /^state/ },
          );
          audit.record(principal, 'update', 'entity_state', entity, { type, ...changes });
        };
        const write = { type, data: readBoth(text).text, isByDevice: principal.entityId === entity.id };
        return stateAnswer(await states.set(entity, principal.account.plan, write, record));
      },
    }),
  );
}

export function entityRoutes(appliance: Appliance): Route[] {
  return [...registerRoutes(appliance), ...inspectionRoutes(appliance), ...stateRoutes(appliance)];
}
