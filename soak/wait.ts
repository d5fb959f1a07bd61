import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '../src/base/units.js';

/** It only catches a hang, so it is long enough for a machine that is busy with much else. */
export const PATIENCE_MS = 3 * MINUTE_MS;
const INTERVAL_MS = 200;

/** Resolves to whether the condition came true in time. */
export async function until(condition: () => boolean, patienceMs = PATIENCE_MS): Promise<boolean> {
  const deadline = performance.now() + patienceMs;
  while (!condition()) {
    if (performance.now() > deadline) return false;
    await sleep(INTERVAL_MS);
  }
  return true;
}
