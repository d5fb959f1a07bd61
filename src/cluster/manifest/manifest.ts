// The manifest lists all that decides a scan's report: code, engines, settings and content. It holds no local paths.
// The SHA-256 of its JSON is the version by which a server and its workers agree.
import { z } from 'zod';
import type { EngineStatus } from '../../engines/loader.js';
import type { OptionValues } from '../../plugin/index.js';
import { digestSchema } from '../protocol.js';

const staysInside = (path: string): boolean =>
  !/[\\\0]/.test(path) && path.split('/').every((step) => !['', '.', '..'].includes(step));

const fileSchema = z.object({
  path: z.string().refine(staysInside, 'must stay inside its folder'),
  digest: digestSchema,
  size: z.int().min(0),
});
export type ListedFile = z.infer<typeof fileSchema>;

export const manifestSchema = z.object({
  /** The digest of the product's own scanning code and shipped models. */
  build: digestSchema,
  /** The settings that bound a scan. */
  limits: z.record(z.string(), z.number()),
  /** In order. A third party's engine has the digest of its files, unless it is switched off. */
  sources: z.array(z.object({ label: z.string(), builtIn: z.boolean(), digest: digestSchema.optional() })),
  settings: z.record(
    z.string(),
    z.object({
      enabled: z.boolean().optional(),
      options: (z.record(z.string(), z.unknown()) as z.ZodType<OptionValues>).optional(),
    }),
  ),
  content: z.array(z.object({ name: z.string(), kind: z.string(), engine: z.string(), files: z.array(fileSchema) })),
  /** What loading all this came to on the server. */
  engines: z.array(z.string()),
});
export type Manifest = z.infer<typeof manifestSchema>;

export const engineLines = (engines: readonly EngineStatus[]): string[] =>
  engines.map(({ name, version, state }) => [name, version, `(${state})`].filter(Boolean).join(' ')).sort();
