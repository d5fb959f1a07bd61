// What messaging offers to workflows: events in the outbox, and the actions that a workflow may take.
// A payload is JSON text in which `data` and `state` are digit for digit as the device sent them.

/** A `publish` was stored, whether or not it passed validation. The payload is a `MessagePublished`. */
export const MESSAGE_PUBLISHED = 'message.published';
/** A state message or a workflow changed a state table; the direct routes raise none. The payload is a `StateChanged`. */
export const STATE_CHANGED = 'entity.state_changed';
/** A publish broke its service's rules. It follows that publish's own event. The payload is a `ValidationFailed`. */
export const VALIDATION_FAILED = 'message.validation_failed';
/** An entity has been silent for too long. The payload is an `EntityOffline`. */
export const ENTITY_OFFLINE = 'entity.offline';
/** An entity was heard from for the first time, or after going offline. The payload is an `EntityOnline`. */
export const ENTITY_ONLINE = 'entity.online';
/** The payload of each is an `AlarmEvent`. An alarm is raised once and cleared once. */
export const ALARM_RAISED = 'alarm.raised';
export const ALARM_CLEARED = 'alarm.cleared';

export type ValidationStatus = 'passed' | 'failed' | 'skipped';

export interface EntityRef {
  readonly id: string;
  readonly name: string;
  readonly resourcePath: string;
  /** The entity's own tags, not a message's. */
  readonly tags: readonly string[];
}

export interface ActionResult {
  readonly name: string;
  readonly valid: boolean;
  readonly message: string;
}

interface Caused {
  /** Exactly what the workflow passed as `Origin.cause`. Absent when a device or a person caused the event. */
  readonly cause?: unknown;
}

export interface MessagePublished extends Caused {
  readonly messageId: string;
  /** A resource path: of an entity, a workflow, a user or a key. */
  readonly source: string;
  /** The sender, when it is an entity. */
  readonly entity: EntityRef | null;
  readonly dest: string | null;
  readonly tags: readonly string[];
  /** The sender's time. */
  readonly timestamp: string;
  readonly receivedAt: string;
  readonly validationStatus: ValidationStatus;
  readonly data: unknown;
}

export interface ValidationFailed extends MessagePublished {
  readonly actionResults: readonly ActionResult[];
}

export interface StateChanged extends Caused {
  readonly entity: EntityRef;
  /** Null when a workflow made the change. */
  readonly messageId: string | null;
  readonly type: 'state_new' | 'state_update';
  readonly tags: readonly string[];
  /** The top-level keys that were added, removed or given another value. It may be empty. */
  readonly changedKeys: readonly string[];
  readonly timestamp: string;
  /** What was given. */
  readonly data: Readonly<Record<string, unknown>>;
  /** The whole table afterwards. */
  readonly state: Readonly<Record<string, unknown>>;
}

export interface EntityOffline {
  readonly entity: EntityRef;
  readonly lastSeenAt: string;
}

export interface EntityOnline {
  readonly entity: EntityRef;
  readonly onlineAt: string;
  /** Before its silence. Null the first time. */
  readonly lastSeenAt: string | null;
}

export const CLEAR_REASONS = [
  'recovered',
  'rule_changed',
  'rule_disabled',
  'rule_deleted',
  'entity_untagged',
  'entity_deleted',
] as const;
export type ClearReason = (typeof CLEAR_REASONS)[number];

export interface AlarmEvent {
  readonly alarmId: string;
  readonly entity: EntityRef;
  readonly rule: {
    readonly id: string;
    readonly name: string;
    readonly field: string;
    readonly operator: string;
    readonly threshold: number;
  };
  readonly severity: Severity;
  /** The last reading. */
  readonly value: number;
  /** A sentence for people. */
  readonly message: string;
  readonly raisedAt: string;
  readonly clearedAt: string | null;
  readonly reason: ClearReason | null;
}

/** The workflow that is acting. */
export interface Origin {
  readonly accountId: string;
  /** Its messages have the source `<account>:<region>:workflow:<workflowId>`. */
  readonly workflowId: string;
  /** Any JSON value. It is copied, unread, into each event that the action raises. */
  readonly cause?: unknown;
}

/** A `publish`. It goes to `dest`, and to the fan-outs that have one of its tags. */
export interface WorkflowMessage {
  readonly data: unknown;
  /** An entity's name, id or resource path. */
  readonly dest?: string;
  readonly tags?: readonly string[];
  readonly ttlSeconds?: number;
}

export interface SentMessage {
  readonly messageId: string;
  readonly recipients: number;
}

export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface WorkflowAlert {
  /** Cut to 1,000 characters. */
  readonly message: string;
  /** Default `warning`. */
  readonly severity?: Severity;
  /** An entity's name, id or resource path. */
  readonly entity?: string;
  /** At most 16 KB of JSON. */
  readonly details?: object;
}

/**
 * To be called inside a `store.write`. `entity` is a name, an id or a resource path. Each throws a `Refusal`, before it
 * has written anything, for an unknown entity, bad input or a spent limit.
 */
export interface DeviceActionsInWrite {
  send(origin: Origin, message: WorkflowMessage): SentMessage;
  /** Replaces the given top-level keys, raises `STATE_CHANGED`, and returns the whole table. */
  mergeState(origin: Origin, entity: string, changes: object): Record<string, unknown>;
  /** While it is unacknowledged, the same alert from the same workflow counts up and is not listed twice. */
  raiseAlert(origin: Origin, alert: WorkflowAlert): { readonly alertId: string };
}

/** The same actions for use outside a write: each resolves once it is on disk. */
export type DeviceActions = {
  readonly [Name in keyof DeviceActionsInWrite]: (
    ...parameters: Parameters<DeviceActionsInWrite[Name]>
  ) => Promise<ReturnType<DeviceActionsInWrite[Name]>>;
} & {
  /** Works inside a write and outside one. */
  readState(accountId: string, entity: string): Record<string, unknown>;
  /** Resolves to a `DeliveryReport` as JSON text, once all have answered or the time is up. */
  awaitAnswers(accountId: string, messageId: string, seconds: number, signal: AbortSignal): Promise<string>;
  readonly inWrite: DeviceActionsInWrite;
};
