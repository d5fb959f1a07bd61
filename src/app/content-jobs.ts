// Changes of content that run engines' code, each in a process of its own.
import { fork } from 'node:child_process';
import { Refusal } from '../base/errors.js';
import { builtPath } from '../base/package.js';
import { HOUR_MS } from '../base/units.js';
import type { ImportOutcome, ImportRequest } from '../content/import.js';
import type { Rollback } from '../content/rollback.js';
import { pluginEnvironment } from '../engines/pool/host-process.js';
import type { ImportAnswer, ImportTask } from './import-process.js';
import { planFrom } from './scanner.js';
import type { Settings } from './settings.js';

const IMPORT_TIMEOUT_MS = HOUR_MS;

function runTask<Result>(task: ImportTask, signal?: AbortSignal): Promise<Result> {
  const child = fork(builtPath('app/import-process.js'), {
    stdio: ['ignore', 2, 2, 'ipc'],
    execArgv: [],
    env: pluginEnvironment(),
    timeout: IMPORT_TIMEOUT_MS,
    killSignal: 'SIGKILL',
    signal,
  });
  return new Promise((resolve, reject) => {
    let answer: ImportAnswer | undefined;
    child.once('message', (message: ImportAnswer) => {
      answer = message;
      child.kill('SIGKILL');
    });
    child.on('error', reject).once('close', (code, cause) => {
      answer ??= { status: 422, code: 'import_failed', message: `An importer ended its process (${cause ?? code}).` };
      if ('result' in answer) resolve(answer.result as Result);
      else reject(new Refusal(answer.status, answer.code, answer.message));
    });
    child.send(task);
  });
}

const taskOf = (settings: Settings, request: ImportTask['request']): ImportTask => ({
  dataDir: settings.dataDir,
  plan: planFrom(settings),
  requireSigned: settings.requireSignedContent,
  request,
});

export const runImport = (settings: Settings, request: ImportRequest): Promise<ImportOutcome[]> =>
  runTask(taskOf(settings, request));

export const runRollback = (settings: Settings): Promise<Rollback> => runTask(taskOf(settings, 'rollback'));

/** Imports into `folder` with this machine's engines, and leaves its data directory alone. */
export const tryImport = (
  settings: Settings,
  request: ImportRequest,
  folder: string,
  signal: AbortSignal,
): Promise<ImportOutcome[]> => runTask({ ...taskOf(settings, request), dataDir: folder, requireSigned: false }, signal);
