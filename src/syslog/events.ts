// What a SIEM is told. Fields are named one by one, so that no excerpt and no workflow's data gets out with them.
import { randomUUID } from 'node:crypto';
import type { AuditEntry } from '../accounts/audit.js';
import { toIso } from '../base/clock.js';
import { masked } from '../engines/excerpt.js';
import type { Alert } from '../messaging/alerts.js';
import { type ScanTicket, withoutUrlSecrets } from '../scans/history.js';
import type { ScanResult } from '../scans/result-schema.js';

const MAX_TEXT_CHARS = 1024;

export interface SyslogEvent {
  /** Such as `scan.block`. The part before the dot is the message's MSGID. */
  readonly event: string;
  /** The same each time that the event is sent. */
  readonly id: string;
  readonly time: string;
  readonly severity: 'info' | 'warning' | 'error' | 'critical';
  readonly [field: string]: string | number | undefined;
}

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? masked(value, MAX_TEXT_CHARS) : undefined;

const placeOf = (place: unknown): string | undefined => textOf(typeof place === 'string' && withoutUrlSecrets(place));

/** Undefined for an Allow, unless only monitor mode made it one. */
export function scanEvent(ticket: ScanTicket, result: ScanResult, now: number): SyslogEvent | undefined {
  const { recommendedAction, actionIfEnforced, threatLevel, score, primaryThreat, threatSummary } = result.safetyScore;
  const verdict = actionIfEnforced ?? recommendedAction;
  if (verdict === 'Allow') return undefined;
  return {
    event: `scan.${actionIfEnforced ? 'monitor' : verdict.toLowerCase()}`,
    id: ticket.scanId,
    time: toIso(now),
    severity: threatLevel === 'Malicious' ? 'critical' : verdict === 'Block' ? 'error' : 'warning',
    accountId: ticket.accountId,
    scanId: ticket.scanId,
    action: recommendedAction,
    actionIfEnforced,
    threatLevel,
    score,
    threat: primaryThreat,
    filename: textOf(result.name),
    sha256: result.hash,
    size: result.size,
    contentType: result.contentType,
    origin: ticket.origin,
    address: ticket.address,
    source: placeOf(ticket.source),
    destination: placeOf(ticket.destination),
    profileId: ticket.profileId,
    message: textOf(threatSummary),
  };
}

export function alertEvent(accountId: string, alert: Alert): SyslogEvent {
  const details = alert.type === 'workflow' ? {} : alert.details;
  return {
    event: `alert.${alert.type}`,
    id: alert.id,
    time: alert.lastAt,
    severity: alert.severity,
    accountId,
    count: alert.count,
    device: textOf(alert.entityName),
    scanId: textOf(details.scanId),
    threat: textOf(details.threat),
    filename: textOf(details.filename),
    sha256: textOf(details.sha256),
    address: textOf(details.address),
    source: placeOf(details.source),
    destination: placeOf(details.destination),
    message: textOf(alert.message),
  };
}

/** It has the id of the alert that it ends. */
export function clearedEvent(accountId: string, alert: Alert, message: string): SyslogEvent {
  const change = { event: `alert.${alert.type}_cleared`, time: String(alert.clearedAt), severity: 'info' } as const;
  return { ...alertEvent(accountId, alert), ...change, message: textOf(message) };
}

export function auditEvent(accountId: string, entry: AuditEntry): SyslogEvent {
  const details = JSON.stringify(entry.details);
  return {
    event: `audit.${entry.action}`,
    id: entry.id,
    time: entry.timestamp,
    severity: 'info',
    accountId,
    action: entry.action,
    user: textOf(entry.userEmail ?? entry.details.keyName),
    resourceType: entry.resourceType,
    resourceId: entry.resourceId ?? undefined,
    resourceName: textOf(entry.resourceName),
    message: details === '{}' ? undefined : textOf(details),
  };
}

export function overflowEvent(count: number, now: number): SyslogEvent {
  const message = `${count} events were dropped, because the queue was full.`;
  return { event: 'syslog.overflow', id: randomUUID(), time: toIso(now), severity: 'error', count, message };
}
