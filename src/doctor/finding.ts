import type { Settings } from '../app/settings.js';
import type { ServerStatus } from '../server/status.js';

/** A problem always comes with its fix. */
export type Finding =
  | { readonly status: 'ok' | 'skipped'; readonly message: string }
  | { readonly status: 'warning' | 'failed'; readonly message: string; readonly fix: string };

export interface Site {
  readonly settings: Settings;
  /** The server that holds the data directory, if one does. */
  readonly server: ServerStatus | undefined;
}

export const ok = (message: string): Finding => ({ status: 'ok', message });
export const skipped = (message: string): Finding => ({ status: 'skipped', message });
export const warning = (message: string, fix: string): Finding => ({ status: 'warning', message, fix });
export const failed = (message: string, fix: string): Finding => ({ status: 'failed', message, fix });

/** The problems, or if there are none, what is well. */
export function problemsOr(problems: readonly (Finding | false | undefined)[], well: string): Finding[] {
  const found = problems.filter((problem): problem is Finding => Boolean(problem));
  return found.length > 0 ? found : [ok(well)];
}
