// MQTT 5's reason codes, and how the server's refusals map to them.
import type { Refusal } from '../../base/errors.js';

export const REASONS = {
  success: 0x00,
  no_subscription_existed: 0x11,
  malformed_packet: 0x81,
  protocol_error: 0x82,
  unsupported_protocol_version: 0x84,
  client_identifier_not_valid: 0x85,
  bad_user_name_or_password: 0x86,
  not_authorized: 0x87,
  server_busy: 0x89,
  server_shutting_down: 0x8b,
  bad_authentication_method: 0x8c,
  keep_alive_timeout: 0x8d,
  session_taken_over: 0x8e,
  topic_filter_invalid: 0x8f,
  topic_name_invalid: 0x90,
  packet_identifier_not_found: 0x92,
  topic_alias_invalid: 0x94,
  packet_too_large: 0x95,
  quota_exceeded: 0x97,
  payload_format_invalid: 0x99,
  shared_subscriptions_not_supported: 0x9e,
} as const;
export type Reason = keyof typeof REASONS;

const SERVER_UNAVAILABLE = 3;
const RETURN_CODES: Partial<Record<Reason, number>> = {
  unsupported_protocol_version: 1,
  client_identifier_not_valid: 2,
  bad_user_name_or_password: 4,
  not_authorized: 5,
  server_busy: SERVER_UNAVAILABLE,
};

/** For a CONNACK of MQTT 3.1.1. Where there is none, the connection is just closed. */
export const returnCodeOf = (reason: Reason): number | undefined => RETURN_CODES[reason];

/** For a PUBACK or PUBREC, which allow only a few codes. */
export function reasonOf({ status }: Refusal): Reason {
  if (status === 403) return 'not_authorized';
  return status === 413 || status === 429 ? 'quota_exceeded' : 'payload_format_invalid';
}

const BAD_PACKETS: readonly Reason[] = [
  'malformed_packet',
  'protocol_error',
  'topic_name_invalid',
  'topic_alias_invalid',
  'packet_too_large',
];

/** Whether the connection ends for a packet that could not even be taken as a message. */
export const isBadPacket = (reason: Reason): boolean => BAD_PACKETS.includes(reason);

/** Ends a connection. The message is safe to show to the client. */
export class Disconnection extends Error {
  readonly reason: Reason;

  constructor(reason: Reason, message: string) {
    super(message);
    this.reason = reason;
  }
}
