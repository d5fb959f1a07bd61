// A refresh can take away the row or the button that opened a dialog, and the dialog with it. So the page behind waits.
import { useState, useSyncExternalStore } from 'react';

const listeners = new Set<() => void>();
let openCount = 0;

function count(step: number): void {
  openCount += step;
  for (const listener of listeners) listener();
}

/** Returns what to call once the dialog has closed. */
export function dialogOpened(): () => void {
  count(1);
  return () => count(-1);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Whether a dialog is open that came after the calling component. */
export function useIsBehindDialog(): boolean {
  const [openAtMount] = useState(openCount);
  return useSyncExternalStore(subscribe, () => openCount > openAtMount);
}
