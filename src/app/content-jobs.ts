// Changes of content that run engines' code, each in a process of its own.
import { mkdir, readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isBackupRunning } from '../base/backup-hold.js';
import { Refusal, unavailable } from '../base/errors.js';
import { runOnce } from '../base/processes/child.js';
import { joinGrants } from '../base/processes/confinement.js';
import { HOUR_MS } from '../base/units.js';
import { TrustedKeys } from '../content/bundle/trusted-keys.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import type { ImportOutcome, ImportRequest } from '../content/import.js';
import type { Rollback } from '../content/rollback.js';
import { grantsFor } from '../engines/grants.js';
import { confinementOf } from './confinement.js';
import type { ImportAnswer, ImportTask } from './import-process.js';
import { planFrom } from './scanner.js';
import type { Settings } from './settings.js';

const IMPORT_TIMEOUT_MS = HOUR_MS;

/** The paths, and what the links in their folders lead to. One that cannot be read is for the import to report. */
async function withLinkTargets(paths: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  const add = async (given: string): Promise<void> => {
    const path = await realpath(given);
    if (found.some((known) => join(path, '/').startsWith(join(known, '/')))) return;
    found.push(path);
    if ((await stat(path)).isDirectory()) await addLinksIn(path);
  };
  const addLinksIn = async (folder: string): Promise<void> => {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      if (entry.isDirectory()) await addLinksIn(join(folder, entry.name));
      else if (entry.isSymbolicLink()) await add(join(folder, entry.name)).catch(() => {});
    }
  };
  for (const path of paths) await add(path).catch(() => {});
  return found;
}

async function runTask<Result>(settings: Settings, task: ImportTask, signal?: AbortSignal): Promise<Result> {
  const { dataDir, plan, request } = task;
  const { folder } = new ContentCatalogue(dataDir);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  // This clears the marker of a backup that was killed, which the child may not.
  isBackupRunning(dataDir);
  const outcome = await runOnce<ImportAnswer>('app/import-process.js', task, {
    confinement: confinementOf(settings),
    grants: joinGrants(grantsFor(plan), { write: [folder] }),
    inputs: await withLinkTargets([new TrustedKeys(dataDir).folder, ...(request === 'rollback' ? [] : request.paths)]),
    timeoutMs: IMPORT_TIMEOUT_MS,
    signal,
  });
  if (!('answer' in outcome)) {
    if (outcome.isFrozen) throw unavailable('import_failed', "The import's process stopped answering. Try again.");
    throw new Refusal(422, 'import_failed', `An importer ended its process (${outcome.signal ?? outcome.code}).`);
  }
  const { answer } = outcome;
  if ('result' in answer) return answer.result as Result;
  throw new Refusal(answer.status, answer.code, answer.message);
}

const taskOf = (settings: Settings, request: ImportTask['request']): ImportTask => ({
  dataDir: settings.dataDir,
  plan: planFrom(settings),
  requireSigned: settings.requireSignedContent,
  request,
});

export const runImport = (settings: Settings, request: ImportRequest): Promise<ImportOutcome[]> =>
  runTask(settings, taskOf(settings, request));

export const runRollback = (settings: Settings): Promise<Rollback> => runTask(settings, taskOf(settings, 'rollback'));

/** Imports into `folder` with this machine's engines, and leaves its data directory alone. */
export const tryImport = (
  settings: Settings,
  request: ImportRequest,
  folder: string,
  signal: AbortSignal,
): Promise<ImportOutcome[]> =>
  runTask(settings, { ...taskOf(settings, request), dataDir: folder, requireSigned: false }, signal);
