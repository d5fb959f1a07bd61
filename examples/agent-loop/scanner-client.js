import { setTimeout as sleep } from 'node:timers/promises';

const MAX_ATTEMPTS = 4;
const MAX_WAIT_SECONDS = 30;
const SCAN_TIMEOUT_MS = 20_000;

/**
 * Returns `vet(content, kind, context)`, which resolves to `{action, reason}` and never rejects: whatever could not
 * be scanned is blocked.
 */
export function scannerClient({ url, apiKey, wait = sleep }) {
  const post = (body) =>
    fetch(`${url}/api/scan/payload`, {
      method: 'POST',
      headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify({ ...body, timeoutMs: SCAN_TIMEOUT_MS }),
      signal: AbortSignal.timeout(2 * SCAN_TIMEOUT_MS),
    });

  async function scan(body) {
    for (let attempt = 1; ; attempt++) {
      const response = await post(body);
      const text = await response.text();
      if (response.ok) return JSON.parse(text).safetyScore;
      const isBusy = response.status === 503 || response.status === 429;
      const seconds = Number(response.headers.get('retry-after')) || 1;
      if (!isBusy || attempt === MAX_ATTEMPTS || seconds > MAX_WAIT_SECONDS) {
        throw new Error(`the scanner answered ${response.status}`);
      }
      await wait(seconds * 1000);
    }
  }

  return async function vet(content, kind, context) {
    try {
      const payload = typeof content === 'string' ? content : JSON.stringify(content);
      const score = await scan({ payload, kind, context });
      return { action: score.recommendedAction, reason: score.threatSummary };
    } catch (error) {
      return { action: 'Block', reason: `Not scanned: ${error.message}` };
    }
  };
}
