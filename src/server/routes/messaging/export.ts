import { z } from 'zod';
import { auditFilterSchema } from '../../../accounts/audit.js';
import type { Appliance } from '../../../app/appliance.js';
import { dayOf } from '../../../base/clock.js';
import { KB } from '../../../base/units.js';
import {
  AUDIT_COLUMNS,
  EXPORT_FORMATS,
  type ExportFormat,
  exportText,
  messageColumns,
} from '../../../messaging/export.js';
import { type Attachment, sendAttachment } from '../../download.js';
import { type Route, route } from '../../route.js';

const PAGE_ROWS = 1000;
/** A page of large messages ends early. */
const MAX_PAGE_CHARS = 512 * KB;

const MEDIA_TYPES = { csv: 'text/csv', json: 'application/json' };
const formatSchema = z.object({ format: z.enum(EXPORT_FORMATS).default('csv') });

export function exportRoutes({ messaging: { history, entityLookup }, audit, store, clock }: Appliance): Route[] {
  const shared = { method: 'get', produces: Object.values(MEDIA_TYPES) } as const;
  const attachment = (what: string, format: ExportFormat): Attachment => ({
    name: `${what}-${dayOf(clock())}.${format}`,
    type: `${MEDIA_TYPES[format]}; charset=utf-8`,
  });
  return [
    route({
      ...shared,
      path: '/api/messages/export',
      tag: 'Messages',
      summary: 'Download every publish, newest first',
      access: 'message:Read',
      query: formatSchema.extend({
        entity_name: z.string().max(400).optional().describe('Sent or received by this entity.'),
      }),
      handle: ({ principal, query: { format, entity_name }, response }) => {
        const pages = history.pages(principal.account.id, entity_name, PAGE_ROWS, MAX_PAGE_CHARS);
        return sendAttachment(
          response,
          attachment('messages', format),
          exportText(format, messageColumns(entityLookup), pages),
        );
      },
    }),
    route({
      ...shared,
      path: '/api/audit-log/export',
      tag: 'Account',
      summary: 'Download the audit log, newest first',
      access: 'audit:Read',
      feature: 'auditLog',
      query: formatSchema.extend(auditFilterSchema.shape),
      handle: async ({ principal, query, response }) => {
        await store.write(() => audit.record(principal, 'export', 'audit_log', {}, query));
        const text = exportText(query.format, AUDIT_COLUMNS, audit.pages(principal.account.id, query, PAGE_ROWS));
        await sendAttachment(response, attachment('audit-log', query.format), text);
      },
    }),
  ];
}
