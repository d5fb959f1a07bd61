// The API's answers, typed by the schemas that the server answers with. Only the types are imported.
import type { z } from 'zod';
import type { Permission } from '../../../src/accounts/permissions';
import type { dataUsageSchema } from '../../../src/messaging/data-usage';
import type { heartbeatViewSchema } from '../../../src/messaging/presence';
import type { messageSchema } from '../../../src/messaging/stored-message';
import type { analyticsSchema } from '../../../src/scans/analytics';
import type { pendingScanSchema } from '../../../src/scans/deferred';
import type { usageSchema } from '../../../src/scans/quota';
import type { callerSchema } from '../../../src/server/routes/account';
import type {
  confinementSchema,
  contentListSchema,
  contentSetSchema,
  engineSchema,
  importOutcomeSchema,
} from '../../../src/server/routes/engines';
import type { signInChoicesSchema } from '../../../src/server/routes/identity-providers';
import type { nodeTypeSchema } from '../../../src/workflows/nodes/index';
import type { configurationSchema } from '../../../src/workflows/resources/configurations';
import type { connectionSchema, connectorSchema } from '../../../src/workflows/resources/connector-schema';
import type { functionSchema } from '../../../src/workflows/resources/functions';
import type { secretSchema } from '../../../src/workflows/resources/vault';
import type { validationSchema } from '../../../src/workflows/review';
import type { runCountsSchema } from '../../../src/workflows/run-counts';
import type { subscriptionSchema } from '../../../src/workflows/triggers/subscriptions';
import type { workflowUsageSchema } from '../../../src/workflows/usage';

export type { AccountView, SignInPolicy } from '../../../src/accounts/accounts';
export type { AuditEntry } from '../../../src/accounts/audit';
export type { Change } from '../../../src/accounts/audit-changes';
export type { AutoBlock, BlockedIp } from '../../../src/accounts/blocked-ips';
export type { IssuedKey, Key } from '../../../src/accounts/keys';
export type { Feature, Plan } from '../../../src/accounts/plan-limits';
export type { TestOutcome } from '../../../src/accounts/providers/provider-sign-in';
export type { ProviderView } from '../../../src/accounts/providers/settings';
export type { Role } from '../../../src/accounts/roles';
export type { Enrolment, RecoveryCodes } from '../../../src/accounts/second-factors';
export type { User } from '../../../src/accounts/users';
export type { Alarm, AlarmRule } from '../../../src/messaging/alarms/alarm-schema';
export type { Alert } from '../../../src/messaging/alerts';
export type { Command, DeliveryReport } from '../../../src/messaging/commands';
export type { Directory } from '../../../src/messaging/directories';
export type { BulkResult, Entity, NewEntity } from '../../../src/messaging/entity-schema';
export type { Fanout, Reach } from '../../../src/messaging/fanouts';
export type { Recipient } from '../../../src/messaging/files/downloads';
export type { FileView } from '../../../src/messaging/files/file-records';
export type { Point } from '../../../src/messaging/series/series';
export type { Service } from '../../../src/messaging/services';
export type { OptionSpec } from '../../../src/plugin/options';
export type { AllowedHash } from '../../../src/scans/allowed-hashes';
export type { CompleteScan, ScanSummary } from '../../../src/scans/history';
export type { PresetView, ProfileView } from '../../../src/scans/profile-schema';
export type { ResultFinding, ScanAnswer, ScanResult } from '../../../src/scans/result-schema';
export type { Delivery } from '../../../src/scans/webhook-queue';
export type { ThreatLevel } from '../../../src/scoring/verdict';
export type { SyslogStatus } from '../../../src/syslog/status';
export type {
  EdgeDefinition,
  NodeDefinition,
  Problem,
  Workflow,
  WorkflowSummary,
} from '../../../src/workflows/model/definition';
export type { RunSummary, RunView, StepCount } from '../../../src/workflows/run-history';
export type { Permission };

export type Analytics = z.infer<typeof analyticsSchema>;
export type Caller = z.infer<typeof callerSchema>;
export type ContentList = z.infer<typeof contentListSchema>;
export type ContentSet = z.infer<typeof contentSetSchema>;
export type DataUsage = z.infer<typeof dataUsageSchema>;
export type Confinement = z.infer<typeof confinementSchema>;
export type Engine = z.infer<typeof engineSchema>;
export type Heartbeat = z.infer<typeof heartbeatViewSchema>;
export type ImportOutcome = z.infer<typeof importOutcomeSchema>;
export type Message = z.infer<typeof messageSchema>;
export type PendingScan = z.infer<typeof pendingScanSchema>;
export type NodeType = z.infer<typeof nodeTypeSchema>;
export type Configuration = z.infer<typeof configurationSchema>;
export type Connection = z.infer<typeof connectionSchema>;
export type Connector = z.infer<typeof connectorSchema>;
export type SavedFunction = z.infer<typeof functionSchema>;
export type Secret = z.infer<typeof secretSchema>;
export type SignInChoices = z.infer<typeof signInChoicesSchema>;
export type Subscription = z.infer<typeof subscriptionSchema>;
export type RunCounts = z.infer<typeof runCountsSchema>;
export type Validation = z.infer<typeof validationSchema>;
export type WorkflowUsage = z.infer<typeof workflowUsageSchema>;
export type Usage = z.infer<typeof usageSchema>;
