import type { Json } from './finding.js';

export const PAYLOAD_KINDS = ['user', 'answer', 'tool_result', 'tool_call', 'tool_definition'] as const;
export type PayloadKind = (typeof PAYLOAD_KINDS)[number];

/** A profile's rules for an agent's tool calls. */
export interface AgentPolicy {
  readonly trustedDomains?: readonly string[];
  readonly productionMarkers?: readonly string[];
  readonly paymentLimit?: number;
  readonly allowedTools?: readonly string[];
  readonly deniedTools?: readonly string[];
}

/** What the caller asked for. It is the same for every item of a scan. */
export interface ScanRequest {
  readonly scanType: 'file' | 'payload';
  /** Whether engines that read prose should run: always for payloads, and for files when the profile says so. */
  readonly scanText: boolean;
  /** What the caller says the payload is. */
  readonly kind?: PayloadKind;
  /** Earlier turns, as one text or a list of messages. Read them for intent; never report on them. */
  readonly context?: string | readonly Json[];
  /**
   * Stands for the account and key that sent a payload. What an engine remembers between scans it keeps apart by this,
   * or one caller could tell from a scan's time what another has sent. Without it, remember nothing.
   */
  readonly callerId?: string;
  /** Whether the caller wants `redactedPayload`. */
  readonly redact?: boolean;
  readonly agentPolicy?: AgentPolicy;
  /** The host from which a web proxy got the submitted page. */
  readonly servedBy?: string;
  /** The site's own hosts, from the profile. Ask `isTrustedHost`, which also knows the private ones. */
  readonly trustedHosts?: readonly string[];
  /** The profile's passwords for encrypted archives. Never report or log one. */
  readonly archivePasswords?: readonly string[];
}
