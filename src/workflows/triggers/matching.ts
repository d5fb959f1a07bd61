// Which events a subscription wants.
import * as messaging from '../../messaging/events.js';
import { wouldStop } from '../../scans/monitor-mode.js';
import { SCAN_FINISHED, type ScanFinished } from '../../scans/recorder.js';
import type { SubscribedEvent } from './subscriptions.js';

export type EventFilter = Exclude<SubscribedEvent, { type: 'schedule' }>;

export const EVENT_TYPES: ReadonlyMap<string, EventFilter['type']> = new Map([
  [messaging.MESSAGE_PUBLISHED, 'message'],
  [messaging.STATE_CHANGED, 'state_changed'],
  [messaging.VALIDATION_FAILED, 'validation_failed'],
  [messaging.ENTITY_OFFLINE, 'entity_offline'],
  [messaging.ENTITY_ONLINE, 'entity_online'],
  [messaging.ALARM_RAISED, 'alarm_raised'],
  [messaging.ALARM_CLEARED, 'alarm_cleared'],
  [SCAN_FINISHED, 'scan'],
]);

type DeviceEvent = Partial<
  Pick<messaging.MessagePublished, 'entity' | 'tags' | 'cause'> &
    Pick<messaging.StateChanged, 'changedKeys'> &
    Pick<messaging.AlarmEvent, 'rule' | 'severity'>
>;
export type EventPayload = DeviceEvent & Partial<ScanFinished>;

const passes = (wanted: readonly string[] | undefined, present: readonly (string | undefined)[] = []): boolean =>
  wanted === undefined || wanted.some((entry) => present.includes(entry));

export function matches(filter: EventFilter, event: EventPayload): boolean {
  if (filter.type === 'scan') {
    return (
      passes(filter.actions, [event.safetyScore?.recommendedAction]) &&
      (filter.wouldStop === undefined || filter.wouldStop === wouldStop(event.safetyScore ?? {})) &&
      passes(filter.threatLevels, [event.safetyScore?.threatLevel]) &&
      passes(filter.origins, [event.origin]) &&
      passes(filter.scanType && [filter.scanType], [event.scanType])
    );
  }
  const { entity } = event;
  return (
    passes(filter.entities, [entity?.id, entity?.name, entity?.resourcePath]) &&
    passes(filter.entityTags, entity?.tags) &&
    (!('tags' in filter) || passes(filter.tags, event.tags)) &&
    (!('rules' in filter) || passes(filter.rules, [event.rule?.id, event.rule?.name])) &&
    (!('severities' in filter) || passes(filter.severities, [event.severity])) &&
    (filter.type !== 'state_changed' || passes(filter.keys, event.changedKeys))
  );
}

/** The run that caused an event, if one did. A scan node gives its run's id as the request id. */
export function causingRunOf(event: EventPayload): string | undefined {
  return event.origin === 'workflow' ? event.requestId : (event.cause as { runId?: string } | undefined)?.runId;
}
