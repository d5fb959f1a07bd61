import { createHmac } from 'node:crypto';
import { type Clock, toIso } from '../base/clock.js';
import { codeOf, messageOf } from '../base/errors.js';
import { retryAfterMs } from '../base/retry-after.js';
import { SECOND_MS } from '../base/units.js';
import { NotSent, type OutboundClient } from '../outbound/client.js';
import type { Webhook } from './profile-schema.js';
import type { ScanResult } from './result-schema.js';
import type { Answer } from './webhook-queue.js';

const TIMEOUT_MS = 10 * SECOND_MS;
/** With these a receiver, or the proxy before it, says that it did not take the request. */
const TURNED_AWAY = [429, 502, 503];

export interface Attempt extends Answer {
  readonly mayHaveArrived: boolean;
  readonly retryAfterMs?: number;
}

export function webhookBody(result: ScanResult, extra: object = {}): Buffer {
  const { threatLevel, actionIfEnforced } = result.safetyScore;
  const payload = {
    requestId: result.requestId,
    scanId: result.scanId,
    file: { name: result.name, size: result.size, hash: result.hash, contentType: result.contentType },
    scanResult: result,
    mode: result.mode,
    actionIfEnforced,
    threatLevel,
    isMalicious: threatLevel === 'Malicious',
    isSuspicious: threatLevel === 'Suspicious',
    isRisky: threatLevel === 'Risky',
    timestamp: toIso(result.timestamp * 1000),
    scanDuration: `${result.scanTimeMs}ms`,
    ...extra,
  };
  return Buffer.from(JSON.stringify(payload));
}

/** The signature covers the very bytes that are sent. Ours come last, so that no extra header can stand in for them. */
function webhookHeaders(webhook: Webhook, body: Buffer, requestId: string): Record<string, string> {
  const { authType, credential, headerName = '' } = webhook;
  const headers: Record<string, string> = { ...webhook.headers, 'content-type': 'application/json' };
  if (authType === 'None' || !credential) return headers;
  return {
    ...headers,
    ...(authType === 'Custom Header' ? { [headerName]: credential } : { authorization: `Bearer ${credential}` }),
    'x-scanner-signature': `sha256=${createHmac('sha256', credential).update(body).digest('hex')}`,
    'x-scanner-request-id': requestId,
  };
}

export async function postWebhook(
  { outbound, clock }: { readonly outbound: OutboundClient; readonly clock: Clock },
  webhook: Webhook,
  body: Buffer,
  requestId: string,
  beforeSending = async (): Promise<void> => {},
): Promise<Attempt> {
  const startedAt = clock();
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const headers = webhookHeaders(webhook, body, requestId);
    const request = { url: webhook.url, method: 'POST', headers, body, signal, keepMethod: true, beforeSending };
    const response = await outbound.send(request);
    const { statusCode: httpStatus } = response;
    await response.body.dump().catch(() => {});
    const error = httpStatus >= 200 && httpStatus < 300 ? null : `The receiver answered ${httpStatus}.`;
    const mayHaveArrived = !TURNED_AWAY.includes(httpStatus);
    const { 'retry-after': asked, date } = response.headers;
    const waitMs = mayHaveArrived ? undefined : retryAfterMs(asked?.toString(), date?.toString());
    return { httpStatus, error, durationMs: clock() - startedAt, mayHaveArrived, retryAfterMs: waitMs };
  } catch (thrown) {
    const mayHaveArrived = !(thrown instanceof NotSent);
    const cause = thrown instanceof NotSent ? thrown.cause : thrown;
    const late = `No ${mayHaveArrived ? 'answer' : 'connection'} within ${TIMEOUT_MS / SECOND_MS} s.`;
    const error = signal.aborted ? late : messageOf(cause) || String(codeOf(cause));
    return { httpStatus: null, error, durationMs: clock() - startedAt, mayHaveArrived };
  }
}
