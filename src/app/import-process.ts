// The child process in which a server changes its content, so that importers can neither stall nor crash it.
import { messageOf, Refusal } from '../base/errors.js';
import { isDiskFull } from '../base/output-file.js';
import { ContentCatalogue } from '../content/content-catalogue.js';
import type { ImportRequest } from '../content/import.js';
import type { EnginePlan } from '../engines/loader.js';
import { importWithEngines, rollBackWithEngines } from '../scans/import-content.js';

export interface ImportTask {
  readonly dataDir: string;
  readonly plan: EnginePlan;
  readonly requireSigned: boolean;
  readonly request: ImportRequest | 'rollback';
}

export type ImportAnswer = { result: unknown } | { status: number; code: string; message: string };

async function run({ dataDir, plan, requireSigned, request }: ImportTask): Promise<ImportAnswer> {
  const catalogue = new ContentCatalogue(dataDir);
  try {
    if (request === 'rollback') return { result: await rollBackWithEngines(catalogue, plan, requireSigned) };
    return { result: await importWithEngines(catalogue, plan, request, requireSigned) };
  } catch (error) {
    if (isDiskFull(error)) return { status: 507, code: 'disk_full', message: 'The disk is full, and nothing changed.' };
    const { status, code } = error instanceof Refusal ? error : { status: 422, code: 'import_failed' };
    return { status, code, message: messageOf(error) };
  }
}

process.once('message', (task: ImportTask) => void run(task).then((answer) => process.send?.(answer)));
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
