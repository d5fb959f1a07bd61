import { z } from 'zod';

const limit = z.int().min(0).nullable().describe('Null for no limit.');

export const MAX_FILE_SIZE_MB = 1024;

export const planLimitsSchema = z.strictObject({
  maxScans: z.int().min(0).describe('Scans a month.'),
  maxFileSizeMb: z.int().min(1).max(MAX_FILE_SIZE_MB),
  scanRequestsPerMinute: limit,
  scanWritesPerMinute: limit,
  scanReadsPerMinute: limit,
  webhooks: z.boolean(),
  deferredScans: z.boolean(),
  auditLog: z.boolean(),
  analytics: z.boolean(),
  customRoles: z.boolean(),
  blockedIps: z.boolean(),
  maxEntities: limit,
  maxMessageKb: z.int().min(1).max(1024),
  monthlyDataMb: z.number().min(0).nullable().describe('Null for no limit.'),
  messagingRequestsPerSecond: limit,
  publishesPerMinute: limit,
  checksPerMinute: limit,
  maxWorkflows: limit,
  maxConnectors: limit,
  monthlyRuns: limit,
  monthlyComputeUnits: limit,
  workflowWritesPerMinute: limit,
  workflowRunsPerMinute: limit,
  workflowTriggersPerMinute: limit,
  pythonOutputMb: z.int().min(1).max(10),
});

export const planSchema = z.object({ name: z.string(), ...planLimitsSchema.shape }).meta({ id: 'Plan' });

export type PlanLimits = z.infer<typeof planLimitsSchema>;
export type Plan = PlanLimits & { readonly name: string };
export type Feature = { [Key in keyof PlanLimits]: PlanLimits[Key] extends boolean ? Key : never }[keyof PlanLimits];

const features = (isIncluded: boolean): Pick<PlanLimits, Exclude<Feature, 'webhooks'>> => ({
  deferredScans: isIncluded,
  auditLog: isIncluded,
  analytics: isIncluded,
  customRoles: isIncluded,
  blockedIps: isIncluded,
});

/** The default: a self-hosted scanner that stopped after thirty scans a minute would be of no use. */
export const APPLIANCE: PlanLimits = {
  maxScans: 1_000_000_000,
  maxFileSizeMb: 100,
  scanRequestsPerMinute: null,
  scanWritesPerMinute: null,
  scanReadsPerMinute: null,
  webhooks: true,
  ...features(true),
  maxEntities: null,
  maxMessageKb: 64,
  monthlyDataMb: null,
  messagingRequestsPerSecond: null,
  publishesPerMinute: null,
  checksPerMinute: null,
  maxWorkflows: null,
  maxConnectors: null,
  monthlyRuns: null,
  monthlyComputeUnits: null,
  workflowWritesPerMinute: null,
  workflowRunsPerMinute: null,
  workflowTriggersPerMinute: null,
  pythonOutputMb: 10,
};

const COMPUTE_UNITS_PER_RUN = 20;

function tier(monthlyRuns: number, own: Partial<PlanLimits>): PlanLimits {
  return {
    ...APPLIANCE,
    scanWritesPerMinute: 30,
    scanReadsPerMinute: 60,
    maxMessageKb: 5,
    messagingRequestsPerSecond: 50,
    workflowWritesPerMinute: 30,
    workflowRunsPerMinute: 60,
    workflowTriggersPerMinute: 600,
    monthlyRuns,
    monthlyComputeUnits: monthlyRuns * COMPUTE_UNITS_PER_RUN,
    ...own,
  };
}

export const BUILT_IN_PLANS: Readonly<Record<string, PlanLimits>> = {
  free: tier(500, {
    maxScans: 100,
    maxFileSizeMb: 10,
    scanRequestsPerMinute: 10,
    webhooks: false,
    ...features(false),
    maxEntities: 5,
    monthlyDataMb: 50,
    maxWorkflows: 5,
    maxConnectors: 2,
    pythonOutputMb: 1,
  }),
  starter: tier(5000, {
    maxScans: 5000,
    maxFileSizeMb: 50,
    scanRequestsPerMinute: 60,
    ...features(false),
    maxEntities: 25,
    monthlyDataMb: 1024,
    maxWorkflows: 20,
    maxConnectors: 10,
    pythonOutputMb: 2,
  }),
  standard: tier(25_000, {
    maxScans: 25_000,
    maxFileSizeMb: 75,
    scanRequestsPerMinute: 200,
    maxEntities: 100,
    monthlyDataMb: 5 * 1024,
    maxWorkflows: 100,
    maxConnectors: 50,
    pythonOutputMb: 5,
  }),
  pro: tier(100_000, {
    maxScans: 100_000,
    scanRequestsPerMinute: 500,
    maxEntities: 200,
    maxMessageKb: 64,
    monthlyDataMb: 20 * 1024,
    maxWorkflows: 500,
    maxConnectors: 200,
  }),
  appliance: APPLIANCE,
};
