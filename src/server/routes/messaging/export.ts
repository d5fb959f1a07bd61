import { z } from 'zod';
import { auditFilterSchema } from '../../../accounts/audit.js';
import type { Appliance } from '../../../app/appliance.js';
import { dayOf } from '../../../base/clock.js';
import { KB } from '../../../base/units.js';
import { repeated } from '../../../base/validation.js';
import {
  AUDIT_COLUMNS,
  EXPORT_FORMATS,
  type ExportFormat,
  exportText,
  messageColumns,
  SERIES_COLUMNS,
} from '../../../messaging/export.js';
import { messageFilterSchema, storedTypeSchema } from '../../../messaging/message-history.js';
import { readingFieldSchema } from '../../../messaging/readings.js';
import { type SeriesRow, seriesRangeSchema } from '../../../messaging/series/series.js';
import { assertInOrder } from '../../../messaging/time-range.js';
import { type Attachment, sendAttachment } from '../../download.js';
import { type Route, route } from '../../route.js';

const PAGE_ROWS = 1000;
/** A page of large messages ends early. */
const MAX_PAGE_CHARS = 512 * KB;
const MAX_EXPORTED_ENTITIES = 20;
const MAX_EXPORTED_FIELDS = 20;

const MEDIA_TYPES = { csv: 'text/csv', json: 'application/json' };
const formatSchema = z.object({ format: z.enum(EXPORT_FORMATS).default('csv') });

function* inPages(rows: readonly SeriesRow[]): Generator<SeriesRow[]> {
  for (let at = 0; at < rows.length; at += PAGE_ROWS) yield rows.slice(at, at + PAGE_ROWS);
}

export function exportRoutes({
  messaging: { history, entityLookup, series },
  audit,
  store,
  clock,
}: Appliance): Route[] {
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
      summary: 'Download publishes, or messages of another type, newest first',
      access: 'message:Read',
      query: formatSchema.extend({ ...messageFilterSchema.shape, msg_type: storedTypeSchema }),
      handle: ({ principal, query: { format, ...filters }, response }) => {
        assertInOrder(filters);
        const pages = history.pages(principal.account.id, filters, PAGE_ROWS, MAX_PAGE_CHARS);
        return sendAttachment(
          response,
          attachment('messages', format),
          exportText(format, messageColumns(entityLookup), pages),
        );
      },
    }),
    route({
      ...shared,
      path: '/api/series/export',
      tag: 'Entities',
      summary: 'Download the series of some fields and entities',
      access: 'message:Read',
      query: formatSchema.extend({
        entity: repeated(z.string().max(400), MAX_EXPORTED_ENTITIES).describe('A name or an id. Repeat it for more.'),
        field: repeated(readingFieldSchema, MAX_EXPORTED_FIELDS).describe('Repeat it for more.'),
        ...seriesRangeSchema.shape,
      }),
      handle: async ({ principal, query, response }) => {
        const entities = query.entity.map((name) => entityLookup.resolve(principal.account.id, name, 'entity'));
        const rows = await series.rows(entities, query.field, series.windowOf(query));
        await sendAttachment(
          response,
          attachment('series', query.format),
          exportText(query.format, SERIES_COLUMNS, inPages(rows)),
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
