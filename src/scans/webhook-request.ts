import { createHmac } from 'node:crypto';
import { toIso } from '../base/clock.js';
import type { Webhook } from './profile-schema.js';
import type { ScanResult } from './result-schema.js';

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
export function webhookHeaders(webhook: Webhook, body: Buffer, requestId: string): Record<string, string> {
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
