// Checks a worker's code against the manifest. Code is compared, and never fetched: it comes only from whoever
// installs the worker.
import { existsSync } from 'node:fs';
import { VERSION } from '../../base/package.js';
import type { EngineStatus } from '../../engines/loader.js';
import type { EngineSource } from '../../engines/sources.js';
import { digestOfPlugin } from '../manifest/digests.js';
import { engineLines, type Manifest } from '../manifest/manifest.js';

/** The worker differs from the server in a way that only an operator can mend. */
export class Mismatch extends Error {}

export function matchBuild(manifest: Manifest, build: string): void {
  if (build === manifest.build) return;
  throw new Mismatch(`the server runs another build of Sallyport ${VERSION}: its code or shipped models differ`);
}

/** The server's engines, in its order, as they are installed here. Any others are left out. */
export async function matchSources(manifest: Manifest, installed: readonly EngineSource[]): Promise<EngineSource[]> {
  const sources: EngineSource[] = [];
  for (const { label, builtIn, digest } of manifest.sources) {
    const own = installed.filter((it) => it.label === label && it.builtIn === builtIn && existsSync(it.path));
    if (!builtIn && digest === undefined) {
      // Switched off, so it is named in reports and never opened.
      sources.push({ label, builtIn, path: '' });
      continue;
    }
    if (own.length === 0) throw new Mismatch(`the plugin ${label} is not installed on this worker`);
    const digests = await Promise.all(own.map(({ path }) => (builtIn ? undefined : digestOfPlugin(path))));
    const same = own[digests.indexOf(digest)];
    if (!same) throw new Mismatch(`the files of the plugin ${label} differ from the server's`);
    sources.push(same);
  }
  return sources;
}

export function matchEngines(manifest: Manifest, engines: readonly EngineStatus[]): void {
  const failed = engines.find(({ state }) => state === 'failed');
  if (failed) throw new Mismatch(`the engine ${failed.name} failed to load on this worker (${failed.error})`);
  const own = engineLines(engines);
  const lacking = manifest.engines.filter((line) => !own.includes(line));
  if (lacking.length > 0) throw new Mismatch(`this worker lacks the server's ${lacking.join(', ')}`);
}
