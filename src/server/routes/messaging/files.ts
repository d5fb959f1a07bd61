// File transfer for devices; the quarantine and the clip gallery for the account.
import { z } from 'zod';
import { type Principal, requirePermission } from '../../../accounts/principal.js';
import type { Appliance } from '../../../app/appliance.js';
import { MB } from '../../../base/units.js';
import { pageQuerySchema } from '../../../base/validation.js';
import { type Receiver, recipientSchema } from '../../../messaging/files/downloads.js';
import { fileQuerySchema, fileViewSchema } from '../../../messaging/files/file-records.js';
import { transferFieldsSchema } from '../../../messaging/files/transfers.js';
import { askedRange, sendAttachment, sendRanges } from '../../download.js';
import { keepListening, wasCutOff } from '../../receipt.js';
import { pageAs, pageSchema } from '../../resource-routes.js';
import { type Call, fileSchema, flagSchema, type Route, route, type TaggedRecord } from '../../route.js';
import { withUpload } from '../../upload.js';
import { forDevices, refuseHead } from './device-access.js';

const tag = 'Files';
const BYTES = 'application/octet-stream';
const CLIP_TYPES = { jpeg_burst: 'application/zip', gif: 'image/gif' };
const MAX_INBOX_LIMIT = 1000;

const reasonSchema = z.string().trim().min(1).max(1000).describe('For the audit log.');

function receiverOf({ request: { socket }, response }: Call): Receiver {
  return {
    rangeOf: (file) => askedRange(response, file),
    send: ({ name, size }, content, range) => sendAttachment(response, { name, size, range, type: BYTES }, content),
    wasCutOff: ({ size }) => wasCutOff(socket, size),
  };
}

function uploadRoutes({ messaging: { transfers }, spool, quota }: Appliance): Route[] {
  const uploading = {
    method: 'post',
    form: transferFieldsSchema.extend({ file: fileSchema }),
    status: 202,
    answer: fileViewSchema,
    handle: ({ principal, request, requestId, address }: Call) => {
      quota.assertLeft(principal.account);
      return withUpload(request, spool, principal.account.plan.maxFileSizeMb * MB, (upload) =>
        transfers.submit(principal, upload, requestId, address),
      );
    },
  } as const;
  return [
    route({
      ...forDevices('entity:WriteMessages'),
      ...uploading,
      path: '/api/entities/files',
      summary: 'Send a file or a clip; it is scanned before anyone gets it',
    }),
    route({
      ...uploading,
      tag,
      access: 'file:Write',
      path: '/api/files',
      summary: 'Send a file as the account; it is scanned before anyone gets it',
    }),
  ];
}

function deviceRoutes({ messaging: { transfers, downloads, entityLookup } }: Appliance): Route[] {
  const receiving = forDevices('entity:CheckMessages');
  const following = { ...forDevices('entity:WriteMessages'), method: 'get' } as const;
  return [
    route({
      ...receiving,
      method: 'get',
      path: '/api/entities/files',
      summary: 'List the files that wait for this entity, oldest first',
      query: z.object({ limit: z.coerce.number().int().min(1).max(MAX_INBOX_LIMIT).default(MAX_INBOX_LIMIT) }),
      answer: z.object({ files: z.array(fileViewSchema) }),
      handle: async ({ principal, query }) => ({
        files: await downloads.inbox(entityLookup.caller(principal), query.limit),
      }),
    }),
    route({
      ...receiving,
      method: 'get',
      path: '/api/entities/files/download/:transfer_id',
      summary: 'Download a file or a Range of it; once all of it has been sent, it leaves the inbox',
      query: z.object({ ack: flagSchema.describe('Keep it in the inbox until it is deleted from there.') }),
      produces: [BYTES],
      handle: (call) => {
        refuseHead(call.request);
        if (!call.query.ack) keepListening(call.response);
        return downloads.download(call.principal, call.id, receiverOf(call), call.query.ack);
      },
    }),
    route({
      ...following,
      path: '/api/entities/files/sent',
      summary: 'List the files that this entity has sent, newest first',
      query: pageQuerySchema,
      answer: pageSchema('files', fileViewSchema),
      handle: async ({ principal, query }) => pageAs('files', await transfers.sent(principal, query)),
    }),
    route({
      ...following,
      path: '/api/entities/files/:transfer_id',
      summary: 'Read the status of a file that this entity has sent',
      answer: fileViewSchema,
      handle: ({ principal, id }) => transfers.status(principal, id),
    }),
    route({
      ...receiving,
      method: 'delete',
      path: '/api/entities/files/:transfer_id',
      summary: 'Take a file out of the inbox',
      status: 204,
      handle: ({ principal, id }) => downloads.dismiss(principal, id),
    }),
  ];
}

const fileRecord = ({ messaging: { fileRecords, clips } }: Appliance): TaggedRecord => ({
  read: (principal, id) => fileRecords.viewOf(clips.visible(principal, id)),
});

function galleryRoutes(appliance: Appliance): Route[] {
  const { fileRecords, fileContents, clips, downloads, entityLookup } = appliance.messaging;
  const viewing = {
    method: 'get',
    tag,
    access: 'authenticated',
    admit: (principal: Principal) =>
      requirePermission(principal, principal.entityId ? 'entity:WriteMessages' : 'file:Read'),
  } as const;
  const who = 'Needs `file:Read`; an entity sees what it has sent';
  const preview = (name: 'video' | 'poster', type: string, summary: string): Route =>
    route({
      ...viewing,
      path: `/api/files/:id/${name}`,
      summary: `${summary}. ${who}`,
      produces: [type],
      handle: async ({ principal, id, response }) =>
        sendRanges(response, await clips.preview(clips.inGallery(principal, id), name)),
    });
  return [
    route({
      ...viewing,
      path: '/api/files',
      summary: `List transfers, clips and the quarantine, newest first. ${who}`,
      query: fileQuerySchema,
      answer: pageSchema('files', fileViewSchema),
      handle: async ({ principal, query }) => {
        const { account, entityId } = principal;
        const where = {
          'account_id = ?': account.id,
          'kind = ?': query.kind,
          'status = ?': query.status ?? (query.kind === 'clip' ? 'available' : undefined),
          'source_no = ?': query.entity_name ? entityLookup.numberOf(account.id, query.entity_name) : undefined,
          '? = source_no': entityId ? entityLookup.caller(principal).no : undefined,
        };
        return pageAs('files', await fileRecords.page(where, query));
      },
    }),
    route({
      ...viewing,
      path: '/api/files/:id',
      record: fileRecord(appliance),
      summary: `Read a file's record. ${who}`,
      answer: fileViewSchema,
      handle: ({ principal, id }) => fileRecords.viewOf(clips.visible(principal, id)),
    }),
    route({
      ...viewing,
      path: '/api/files/:id/recipients',
      summary: `List how far each receiver has come with a file. ${who}`,
      query: pageQuerySchema,
      answer: pageSchema('recipients', recipientSchema),
      handle: async ({ principal, id, query }) =>
        pageAs('recipients', await downloads.recipients(clips.visible(principal, id), query)),
    }),
    preview('video', 'video/mp4', 'A clip as H.264 video, with Range support'),
    preview('poster', 'image/jpeg', "A clip's first frame as a thumbnail"),
    route({
      ...viewing,
      path: '/api/files/:id/raw',
      summary: `A clip as it was uploaded, with Range support. ${who}`,
      produces: Object.values(CLIP_TYPES),
      handle: ({ principal, id, response }) => {
        const { name, size, sha256, clip_type } = clips.inGallery(principal, id);
        const range = askedRange(response, { size, sha256 });
        const attachment = { name, size, range, type: clip_type ? CLIP_TYPES[clip_type] : BYTES };
        return fileContents.use(id, () => sendAttachment(response, attachment, fileContents.sealed.read(id, range)));
      },
    }),
  ];
}

function quarantineRoutes(appliance: Appliance): Route[] {
  const { quarantine } = appliance;
  const acting = { method: 'post', tag, access: 'file:Write', body: z.strictObject({ reason: reasonSchema }) } as const;
  return [
    route({
      ...acting,
      path: '/api/files/:id/download',
      summary: 'Download a held file',
      produces: [BYTES],
      handle: (call) => quarantine.download(call.principal, call.id, call.body.reason, receiverOf(call)),
    }),
    route({
      ...acting,
      path: '/api/files/:id/rescan',
      summary: 'Scan a held file again, and deliver it if the verdict is Allow',
      status: 202,
      answer: fileViewSchema,
      handle: ({ principal, id, body }) => quarantine.rescan(principal, id, body.reason),
    }),
    route({
      ...acting,
      path: '/api/files/:id/release',
      summary: 'Deliver a held file against its verdict',
      answer: fileViewSchema,
      handle: ({ principal, id, body }) => quarantine.release(principal, id, body.reason),
    }),
    route({
      ...acting,
      method: 'delete',
      path: '/api/files/:id',
      record: fileRecord(appliance),
      summary: "Delete a file's content; a held one needs a reason, in the query or the body",
      query: z.object({ reason: reasonSchema.optional() }),
      body: acting.body.partial().optional(),
      status: 204,
      handle: ({ principal, id, query, body }) => quarantine.delete(principal, id, body?.reason ?? query.reason),
    }),
  ];
}

export function fileRoutes(appliance: Appliance): Route[] {
  return [uploadRoutes, deviceRoutes, galleryRoutes, quarantineRoutes].flatMap((routesOf) => routesOf(appliance));
}
