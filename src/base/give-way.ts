import { createRequire } from 'node:module';
import { getPriority, setPriority } from 'node:os';
import { nativePath } from './package.js';

/** A tenth of a contested core. Less would let the machine's other programs push scans past their deadlines. */
const NICENESS = 10;
/** Above the default. A thread that wakes takes the core at once only from one with a longer slice than its own. */
const SLICE_MS = 5;

/** Lowers the calling thread's priority, which on Linux is its own. */
export function giveWay(): void {
  try {
    setPriority(Math.min(getPriority() + NICENESS, 19));
    (createRequire(import.meta.url)(nativePath('time-slice.node')) as { set(ms: number): void }).set(SLICE_MS);
  } catch {
    // A sandbox may forbid the calls, and only Linux has the second, which costs only latency.
  }
}
