import { z } from 'zod';
import type { Appliance } from '../../app/appliance.js';
import { engineSettingsSchema } from '../../app/settings.js';
import { invalid } from '../../base/errors.js';
import { MB } from '../../base/units.js';
import { nameSchema } from '../../base/validation.js';
import { nextRollback, type Rollback } from '../../content/rollback.js';
import { SECTIONS, TECHNIQUES } from '../../plugin/index.js';
import { fileSchema, type Route, route } from '../route.js';
import { withUpload } from '../upload.js';

const MAX_CONTENT_UPLOAD_BYTES = 4096 * MB;

export const engineSchema = z
  .object({
    name: z.string(),
    state: z.enum(['ready', 'failed', 'disabled', 'optional']),
    builtIn: z.boolean(),
    enabledByDefault: z.boolean().optional().describe('False for one that the operator has to switch on.'),
    error: z.string().optional(),
    version: z.string().optional(),
    description: z.string().optional(),
    technique: z.enum(TECHNIQUES).optional(),
    section: z.enum(SECTIONS).optional(),
    options: z.record(z.string(), z.unknown()).optional().describe('What each option is, with its default.'),
    scansHashes: z.boolean().optional().describe('Whether it can judge a file by its hashes alone.'),
  })
  .meta({ id: 'Engine' });
const enginesSchema = z.object({ engines: z.array(engineSchema).readonly() });

export const confinementSchema = z
  .object({
    state: z.enum(['full', 'partial', 'none']),
    problem: z.string().optional().describe('What the scanner can reach, unless the state is `full`.'),
    fix: z.string().optional(),
  })
  .meta({ id: 'Confinement' });

export const contentSetSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    engine: z.string(),
    kind: z.string(),
    entries: z.int(),
    skipped: z.record(z.string(), z.int()).optional().describe('What was left out, counted by kind.'),
    importedAt: z.string(),
    unchangedSince: z.string().optional().describe('When the same files were first imported, if that was earlier.'),
    signedBy: z.string().optional().describe('The fingerprint of the key that signed its bundle.'),
  })
  .meta({ id: 'ContentSet' });

const importedSetSchema = contentSetSchema.extend({
  problems: z.array(z.object({ file: z.string(), line: z.int().optional(), message: z.string() })).readonly(),
  skipped: z.record(z.string(), z.int()),
  notes: z.array(z.string()).readonly(),
});

export const importOutcomeSchema = z.object({
  name: z.string(),
  replaced: z.boolean(),
  sets: z.array(importedSetSchema).readonly(),
  ignored: z.array(z.string()).readonly(),
  ignoredCount: z.int(),
  bundle: z
    .object({
      createdAt: z.string(),
      key: z.object({ name: z.string(), fingerprint: z.string() }),
      removed: z.array(z.string()).readonly(),
    })
    .optional()
    .describe('Set for a signed bundle, whose sets have names of their own.'),
});

const viewOf = <Entry extends { readonly origin?: string; readonly sourceHash?: string }>({
  origin: _serverPath,
  sourceHash: _sourceHash,
  ...set
}: Entry): Omit<Entry, 'origin' | 'sourceHash'> => set;

const rollbackSchema = z.object({ restored: z.array(contentSetSchema), removed: z.array(contentSetSchema) });

export const contentListSchema = z.object({
  generation: z.int(),
  canRollBack: z.boolean(),
  rollback: rollbackSchema.optional().describe('What a rollback would do.'),
  content: z.array(contentSetSchema),
});

const rollbackViewOf = ({ restored, removed }: Rollback): z.infer<typeof rollbackSchema> => ({
  restored: restored.map(viewOf),
  removed: removed.map(viewOf),
});

export function engineRoutes({ pool, engineAdmin, spool }: Appliance): Route[] {
  const reading = { method: 'get', tag: 'Engines and content', access: 'engine:Read' } as const;
  const changing = { tag: reading.tag, access: 'operator' } as const;
  return [
    route({
      ...reading,
      path: '/api/engines',
      summary: 'List the engines and their states',
      answer: enginesSchema.extend({ confinement: confinementSchema }),
      handle: async () => ({ engines: pool.engines ?? (await pool.ready()), confinement: pool.confinement }),
    }),
    route({
      ...changing,
      method: 'get',
      path: '/api/engines/options',
      summary: 'Read the options that the operator has set for built-in engines',
      answer: z.object({ options: z.record(z.string(), z.record(z.string(), z.unknown())) }),
      handle: async () => ({ options: await engineAdmin.builtInOptions() }),
    }),
    route({
      ...changing,
      method: 'post',
      path: '/api/engines/reload',
      summary: 'Load engines, their settings and content anew',
      answer: enginesSchema,
      handle: async ({ principal }) => ({ engines: await engineAdmin.reload(principal) }),
    }),
    route({
      ...changing,
      method: 'patch',
      path: '/api/engines/:name',
      summary: 'Switch an engine on or off, or set its options',
      body: engineSettingsSchema,
      answer: engineSchema,
      handle: ({ principal, id, body }) => engineAdmin.configure(principal, id, body),
    }),
    route({
      ...reading,
      path: '/api/content',
      summary: 'List imported rules, feeds, advisories and models',
      answer: contentListSchema,
      handle: () => {
        const current = engineAdmin.catalogue.current();
        const next = nextRollback(engineAdmin.catalogue, current);
        return {
          generation: current.generation,
          canRollBack: next !== undefined,
          rollback: next && rollbackViewOf(next),
          content: current.sets.map(viewOf),
        };
      },
    }),
    route({
      ...changing,
      method: 'post',
      path: '/api/content',
      summary: 'Import a file, an archive or a signed bundle, in place of any content of the same name',
      form: z.object({
        file: fileSchema,
        name: z.string().optional().describe("Default: the file's name."),
        kind: z.string().optional().describe('Such as `allow-list`, where the content cannot tell.'),
      }),
      status: 201,
      answer: importOutcomeSchema.optional(),
      handle: ({ principal, request }) =>
        withUpload(request, spool, MAX_CONTENT_UPLOAD_BYTES, async (upload) => {
          const name = nameSchema.safeParse(upload.fields.name || upload.name).data;
          if (!name) throw invalid('name: must be one line of 1 to 200 characters');
          const path = spool.newPath();
          try {
            await spool.keep(upload, path);
            const kind = upload.fields.kind || undefined;
            const names = upload.fields.name ? { name, fileName: upload.name } : { fileName: name };
            const [outcome] = await engineAdmin.import(principal, { paths: [path], ...names, kind });
            return outcome;
          } finally {
            await spool.discard({ source: { path } });
          }
        }),
    }),
    route({
      ...changing,
      method: 'post',
      path: '/api/content/rollback',
      summary: 'Undo the last import or removal of content',
      query: z.object({
        generation: z.coerce
          .number()
          .int()
          .optional()
          .describe('From the list. If the content has changed since, 409.'),
      }),
      answer: rollbackSchema,
      handle: async ({ principal, query }) => rollbackViewOf(await engineAdmin.rollBack(principal, query.generation)),
    }),
    route({
      ...changing,
      method: 'delete',
      path: '/api/content/:id',
      summary: 'Remove imported content, by its id or name',
      status: 204,
      handle: async ({ principal, id }) => void (await engineAdmin.remove(principal, id)),
    }),
  ];
}
