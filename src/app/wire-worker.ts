// From settings to a worker. It has no database: its folder holds only a cache of content and the files in hand.
import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { tryLock } from '../base/file-lock.js';
import type { Logger } from '../base/log.js';
import { ContentCache } from '../cluster/worker/content-cache.js';
import { Worker } from '../cluster/worker/worker.js';
import { findSources } from '../engines/sources.js';
import { Spool } from '../store/spool.js';
import { grantsOf } from './confinement.js';
import { poolOf } from './scanner.js';
import type { Settings } from './settings.js';

export interface WiredWorker {
  readonly name: string;
  readonly worker: Worker;
  readonly unlock: () => void;
}

/** Workers may share a data directory, with each other and with a server: each takes the first folder that is free. */
function takeFolder(dataDir: string): { number: number; folder: string; unlock: () => void } {
  for (let number = 1; ; number++) {
    const folder = join(dataDir, 'workers', String(number));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const unlock = tryLock(join(folder, 'lock'));
    if (unlock) return { number, folder, unlock };
  }
}

export function wireWorker(settings: Settings, reread: () => Settings, log: Logger): WiredWorker {
  const { number, folder, unlock } = takeFolder(settings.dataDir);
  const name = settings.workerName ?? `${hostname()}${number === 1 ? '' : `-${number}`}`;
  const worker = new Worker({
    settings,
    name,
    log,
    spool: new Spool(folder),
    cache: new ContentCache(join(folder, 'content')),
    installed: () => findSources(settings.dataDir, reread().plugins),
    // The server takes back what waits for a thread, so a reserve would only take memory.
    createPool: (plan, limits) =>
      poolOf({ ...settings, ...limits, reservedThreads: 0 }, log, () => ({ ...plan, grants: grantsOf(reread()) })),
  });
  return { name, worker, unlock };
}
