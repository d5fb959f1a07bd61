// The child process in which a server runs an import, so that importers can neither stall nor crash it.
import { messageOf, Refusal } from '../base/errors.js';
import { Catalogue } from '../content/catalogue.js';
import type { ImportOutcome, ImportRequest } from '../content/import.js';
import type { EnginePlan } from '../engines/loader.js';
import { importWithEngines } from '../scans/import-content.js';

export interface ImportTask {
  readonly dataDir: string;
  readonly plan: EnginePlan;
  readonly request: ImportRequest;
}

export type ImportAnswer = { outcomes: ImportOutcome[] } | { status: number; code: string; message: string };

async function run({ dataDir, plan, request }: ImportTask): Promise<ImportAnswer> {
  try {
    return { outcomes: await importWithEngines(new Catalogue(dataDir), plan, request) };
  } catch (error) {
    const { status, code } = error instanceof Refusal ? error : { status: 422, code: 'import_failed' };
    return { status, code, message: messageOf(error) };
  }
}

process.once('message', (task: ImportTask) => void run(task).then((answer) => process.send?.(answer)));
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
