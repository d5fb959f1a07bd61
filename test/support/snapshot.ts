import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Everything below a folder, to show that nothing changed. */
export function snapshotOf(folder: string) {
  const entries = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => {
      const stats = statSync(join(folder, name));
      const sha256 = stats.isFile() ? hash('sha256', readFileSync(join(folder, name))) : undefined;
      return [name, { mode: stats.mode, sha256 }] as const;
    });
  return Object.fromEntries(entries);
}
