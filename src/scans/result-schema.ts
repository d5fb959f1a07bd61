import { z } from 'zod';
import { vulnerabilitySchema } from '../base/vulnerability-schema.js';
import { BASES, CATEGORIES, SEVERITIES } from '../plugin/index.js';
import { CONFIDENCES } from '../scoring/confidence.js';
import { COVERAGES } from '../scoring/coverage.js';
import { ACTIONS, THREAT_LEVELS } from '../scoring/verdict.js';

const severity = z.enum(SEVERITIES);
const strings = z.array(z.string()).readonly();

export const safetyScoreSchema = z
  .object({
    score: z.int().min(0).max(100).describe('Higher is safer.'),
    threatLevel: z.enum(THREAT_LEVELS),
    confidence: z.enum(CONFIDENCES),
    confidenceScore: z.number().min(0).max(1),
    confidenceReason: z.string(),
    primaryThreat: z.string(),
    threatSummary: z.string(),
    enginesUsed: strings,
    recommendedAction: z.enum(ACTIONS).describe('The one field that a client has to act on.'),
    actionIfEnforced: z.enum(ACTIONS).optional().describe('In monitor mode, what the action would have been.'),
    suppressedEngines: strings.optional().describe('Engines that fired, and whose findings the profile hides.'),
    coverage: z.enum(COVERAGES),
    coverageNote: z.string().optional(),
    cveFindings: z.array(vulnerabilitySchema).readonly().optional(),
  })
  .meta({ id: 'SafetyScore' });

const findingSchema = z
  .object({
    engine: z.string(),
    rule: z.string(),
    category: z.enum([...CATEGORIES, 'policy']).describe('`policy` is a type that the profile denies.'),
    severity,
    basis: z.enum(BASES),
    confidence: z.number(),
    description: z.string(),
    path: z.string().describe('Member names from the outside in, joined by `!/`; empty for the submitted content.'),
    hash: z.string().optional().describe('SHA-256 of the item at `path`.'),
    start: z.int().optional().describe('In UTF-16 code units for text, in bytes otherwise.'),
    end: z.int().optional(),
    excerpt: z.string().optional(),
    author: z.string().optional(),
    details: z.record(z.string(), z.unknown()).optional(),
  })
  .meta({ id: 'Finding' });

const sectionsSchema = z
  .object({
    codeExtraction: z.object({
      blocksFound: z.int(),
      indicators: strings,
      matches: z.array(z.object({ indicator: z.string(), excerpt: z.string() })),
      dangerBlocks: strings,
    }),
    promptInjection: z.object({
      detected: z.boolean(),
      riskLevel: z.enum(['none', 'low', 'medium', 'high']),
      findings: z.array(z.object({ category: z.string(), pattern: z.string(), severity, match: z.string() })),
    }),
    sensitiveData: z.object({
      detected: z.boolean(),
      findings: z.array(
        z.object({ type: z.string(), category: z.string(), severity, count: z.int(), redacted: z.string() }),
      ),
    }),
    toolCallAnalysis: z.object({
      detected: z.boolean(),
      toolCalls: z.int(),
      findings: z.array(
        z.object({
          toolName: z.string(),
          category: z.string(),
          severity,
          reason: z.string(),
          evidence: z.string().optional(),
        }),
      ),
    }),
  })
  .partial();

export const scanResultSchema = z
  .object({
    scanId: z.uuid(),
    requestId: z.string(),
    name: z.string(),
    hash: z.string().describe('SHA-256 of the content.'),
    size: z.int(),
    contentType: z.string().describe('Told from the bytes.'),
    fileType: z.string().describe("The type's short name, as `allowedTypes` takes it."),
    mode: z.literal('monitor').optional().describe('The profile only monitors, so the action is always Allow.'),
    safetyScore: safetyScoreSchema,
    findings: z.array(findingSchema),
    mutedFindings: z.array(findingSchema).optional().describe('Of rules that the profile mutes. They do not count.'),
    textScan: z
      .enum(['read', 'off', 'none'])
      .optional()
      .describe(
        "Whether a file's text was checked for injections and sensitive data. `off`: the profile's `scanText` is off. `none`: no engine found text to read.",
      ),
    incomplete: z
      .array(
        z.object({
          path: z.string(),
          reason: z.string(),
          failed: z.literal(true).optional().describe('An engine broke, so another try may do better.'),
        }),
      )
      .optional()
      .describe('What could not be examined.'),
    ...sectionsSchema.shape,
    error: z.string().optional().describe('Why the level is Rejected or Error.'),
    worker: z.string().optional().describe('The worker that ran the engines. Absent when the server did.'),
    scanTimeMs: z.int(),
    scanType: z.enum(['file', 'payload']),
    timestamp: z.int().describe('Unix time in seconds.'),
  })
  .meta({ id: 'ScanResult' });

export const scanAnswerSchema = scanResultSchema
  .extend({
    redactedPayload: z
      .string()
      .optional()
      .describe('With `redact`, unless the scan is incomplete or failed; the action is then never Allow. Never kept.'),
  })
  .meta({ id: 'PayloadScanResult' });

/** What the caller gets. Only the `ScanResult` in it may be stored or sent on. */
export type ScanAnswer = z.infer<typeof scanAnswerSchema>;
export type Sections = z.infer<typeof sectionsSchema>;
export type ResultFinding = z.infer<typeof findingSchema>;
export type ScanResult = z.infer<typeof scanResultSchema>;
