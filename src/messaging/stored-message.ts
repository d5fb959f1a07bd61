// A message as it is stored, and as callers see it.
import { z } from 'zod';
import { toIso } from '../base/clock.js';
import { jsonWith } from '../base/json-text.js';
import type { EntityLookup } from './entity-lookup.js';
import type { ValidationStatus } from './events.js';
import { MESSAGE_TYPES, type MessageType } from './incoming.js';
import { messageIdOf } from './message-id.js';

export const messageSchema = z
  .object({
    id: z.string(),
    msg_type: z.enum(MESSAGE_TYPES),
    source: z.string().describe("The sender's resource path."),
    dest: z.string().nullable().describe('In an inbox, the receiver. In the history, null unless it was directed.'),
    timestamp: z.string().describe("The sender's time."),
    received_at: z.string(),
    validation_status: z.enum(['passed', 'failed', 'skipped']),
    tags: z.array(z.string()),
    context: z.object({ tags: z.array(z.string()) }),
    data: z.unknown(),
  })
  .meta({ id: 'Message' });

export interface MessageRow {
  readonly seq: number;
  readonly account_id: string;
  readonly type: MessageType;
  readonly source_no: number | null;
  readonly source: string;
  readonly dest: string | null;
  readonly received_at: number;
  readonly given_timestamp: string | null;
  readonly validation: ValidationStatus;
  readonly tags: string;
  readonly data: string;
}

export function messageJson(entityLookup: EntityLookup, row: MessageRow, further?: object): string {
  const receivedAt = toIso(row.received_at);
  const fields = {
    id: messageIdOf(row.seq, row.received_at),
    msg_type: row.type,
    source: entityLookup.pathOf(row.account_id, row.source),
    dest: row.dest && entityLookup.pathOf(row.account_id, row.dest),
    timestamp: row.given_timestamp ?? receivedAt,
    received_at: receivedAt,
    validation_status: row.validation,
    ...further,
  };
  return jsonWith(fields, { tags: row.tags, context: `{"tags":${row.tags}}`, data: row.data });
}
