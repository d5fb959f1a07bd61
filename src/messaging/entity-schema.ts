import { z } from 'zod';
import { DAY_MS, KB, SECOND_MS } from '../base/units.js';
import { nameSchema, pageQuerySchema } from '../base/validation.js';
import { tagSchema } from './incoming.js';

const MAX_BULK_SIZE = 100;
const MAX_ENTITY_TAGS = 50;
const MAX_METADATA_BYTES = 16 * KB;
export const MAX_OFFLINE_AFTER_SECONDS = (366 * DAY_MS) / SECOND_MS;

/** From here on a number is written with an exponent, and is no serial number. */
const PLAIN_DIGITS_BELOW = 1e21;

/** Such as a SIM's number, which parsing has already changed. */
function hasRoundedInteger(value: unknown): boolean {
  if (typeof value === 'number')
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < PLAIN_DIGITS_BELOW;
  return typeof value === 'object' && value !== null && Object.values(value).some(hasRoundedInteger);
}

const tagsSchema = z.array(tagSchema).max(MAX_ENTITY_TAGS);
const metadataSchema = z
  .record(z.string(), z.unknown())
  .refine(
    (metadata) => Buffer.byteLength(JSON.stringify(metadata)) <= MAX_METADATA_BYTES,
    `holds at most ${MAX_METADATA_BYTES / KB} KB`,
  )
  .refine((metadata) => !hasRoundedInteger(metadata), 'has an integer too long to keep exactly; send it as a string');

export const entityChangesSchema = z
  .strictObject({
    name: nameSchema,
    tags: tagsSchema,
    metadata: metadataSchema,
    directoryId: z.string().nullable(),
    role: nameSchema.describe('The role of its key. Default `entity`.'),
    service: nameSchema.nullable().describe("A service's name or id."),
    offlineAfterSeconds: z.int().min(1).max(MAX_OFFLINE_AFTER_SECONDS).nullable().describe("Null for the server's."),
  })
  .partial();
export const entityInputSchema = entityChangesSchema.extend({ name: nameSchema });
export type EntityChanges = z.infer<typeof entityChangesSchema>;
export type EntityInput = z.infer<typeof entityInputSchema>;

const STATUSES = ['online', 'offline'] as const;

export const entitySchema = z
  .object({
    id: z.string(),
    name: z.string(),
    resourcePath: z.string(),
    tags: z.array(z.string()),
    metadata: z.record(z.string(), z.unknown()),
    directoryId: z.string().nullable(),
    service: z.string().nullable().describe('Its name.'),
    serviceId: z.string().nullable(),
    role: z.string().nullable().describe('Null when its key has been revoked.'),
    apiKeyId: z.string().nullable(),
    status: z.enum(STATUSES),
    online: z.boolean(),
    lastSeenAt: z.string().nullable().describe('Null until its first message.'),
    offlineAfterSeconds: z.int().nullable(),
    createdAt: z.string(),
  })
  .meta({ id: 'Entity' });
export const newEntitySchema = entitySchema.extend({ apiKey: z.string().describe('Shown only this once.') });
export type Entity = z.infer<typeof entitySchema>;
export type NewEntity = z.infer<typeof newEntitySchema>;

export const entityQuerySchema = pageQuerySchema.extend({
  search: z.string().trim().max(200).optional().describe('Part of a name.'),
  tag: z.string().optional(),
  status: z.enum(STATUSES).optional(),
  directoryId: z.string().optional().describe('In this directory or below it; `none` for those in no directory.'),
  serviceId: z.string().optional(),
});

const TOO_MANY = `a request registers at most ${MAX_BULK_SIZE} entities`;

export const bulkInputSchema = entityChangesSchema.omit({ name: true }).extend({
  count: z.int().min(0).optional().describe(`At most ${MAX_BULK_SIZE}.`),
  prefix: z.string().trim().max(180).optional().describe('Names are `<prefix>-<n>`.'),
  start: z.int().min(0).max(1e12).default(1).describe('The first n.'),
  entities: z
    .array(z.unknown())
    .max(MAX_BULK_SIZE, TOO_MANY)
    .nullish()
    .describe('Each as the body of POST /api/entities. It wins over `count`; the other fields are its defaults.'),
});
export type BulkInput = z.infer<typeof bulkInputSchema>;

/** What the count form needs, once it is clear that the request uses it. */
export const bulkCountSchema = z.object({ count: z.int().min(1).max(MAX_BULK_SIZE, TOO_MANY), prefix: nameSchema });

export const bulkResultSchema = z.object({
  results: z.array(
    z.object({
      name: z.string(),
      status: z.enum(['created', 'failed']),
      detail: z.string().optional().describe('Why it failed.'),
      id: z.string().optional(),
      resourcePath: z.string().optional(),
      apiKeyId: z.string().nullish(),
      apiKey: z.string().optional().describe('Shown only this once.'),
    }),
  ),
  created: z.int(),
});
export type BulkResult = z.infer<typeof bulkResultSchema>;
