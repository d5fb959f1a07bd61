// A report from a worker is checked before scoring reads it, like anything else that comes over a network.
import { z } from 'zod';
import type { ScanReport } from '../base/scan-report.js';
import { vulnerabilitySchema } from '../base/vulnerability-schema.js';
import { MAX_FINDINGS } from '../engines/findings.js';
import { BASES, CATEGORIES, type Finding, SECTIONS, SEVERITIES, TECHNIQUES } from '../plugin/index.js';

const strings = z.array(z.string());
const numbers = z.record(z.string(), z.number());
const detailsSchema = z.record(z.string(), z.json());
const placeSchema = z.object({ path: z.string(), lineage: strings });

const findingSchema = z.looseObject({
  ...placeSchema.shape,
  engine: z.string(),
  rule: z.string(),
  category: z.enum(CATEGORIES),
  severity: z.enum(SEVERITIES),
  basis: z.enum(BASES),
  description: z.string(),
  confidence: z.number().min(0).max(1).optional(),
  evidence: z.string().optional(),
  excerpt: z.string().optional(),
  span: z.object({ start: z.number(), end: z.number() }).optional(),
  author: z.string().optional(),
  vulnerabilities: z.array(vulnerabilitySchema.loose()).optional(),
  // Apart, since a schema that refers to itself cannot be compiled.
  details: z.custom<Finding['details']>((details) => detailsSchema.safeParse(details).success).optional(),
});

const memberSchema = z.object({
  name: z.string(),
  parent: z.int().min(0).optional(),
  size: z.int(),
  md5: z.hash('md5'),
  sha1: z.hash('sha1'),
  sha256: z.hash('sha256'),
});

export const reportSchema: z.ZodType<ScanReport> = z.looseObject({
  sha256: z.string(),
  md5: z.hash('md5').optional(),
  sha1: z.hash('sha1').optional(),
  members: z
    .array(memberSchema)
    .refine((members) => members.every(({ parent = -1 }, index) => parent < index))
    .optional(),
  size: z.int(),
  type: z.object({ id: z.string(), mime: z.string(), extensions: strings }),
  findings: z.array(findingSchema).max(MAX_FINDINGS),
  gaps: z.array(placeSchema.extend({ reason: z.string(), failed: z.boolean() })),
  denied: z.array(placeSchema.extend({ type: z.string() })).optional(),
  minimal: z.array(placeSchema),
  trusted: strings,
  notes: strings,
  enginesUsed: strings,
  enginesDisabled: strings,
  isVolatile: z.boolean().optional(),
  techniques: z.array(z.enum(TECHNIQUES)),
  sections: z.record(z.string(), z.object({ section: z.enum(SECTIONS), counters: numbers })),
  work: z.looseObject({ items: z.number(), unpackedBytes: z.number(), ms: z.number() }),
});
