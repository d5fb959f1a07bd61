import { getPriority, setPriority } from 'node:os';

/** A tenth of a contested core. Less would let the machine's other programs push scans past their deadlines. */
const NICENESS = 10;

/** Lowers the calling thread's priority, which on Linux is its own. */
export function giveWay(): void {
  try {
    setPriority(Math.min(getPriority() + NICENESS, 19));
  } catch {
    // A sandbox may forbid the call, which costs only latency.
  }
}
