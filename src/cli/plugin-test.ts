// Runs an engine's cases under the confinement of a server, so that its author meets a refusal first.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { confinementOf, grantsOf } from '../app/confinement.js';
import type { Settings } from '../app/settings.js';
import { runOnce } from '../base/processes/child.js';
import { joinGrants } from '../base/processes/confinement.js';
import { grantsFor } from '../engines/grants.js';
import { registerResolveHook } from '../engines/loader.js';
import type { EngineSource } from '../engines/sources.js';
import { type CaseOutcome, readCases } from './plugin-cases.js';
import type { CasesAnswer, CasesTask } from './plugin-test-process.js';

/** Throws when the engine does not load or has no cases. */
export async function runCasesConfined(
  settings: Settings,
  source: EngineSource,
  folder: string,
): Promise<CaseOutcome[]> {
  // A build-input.js is no part of the engine, and runs here.
  registerResolveHook();
  const cases = await readCases(folder);
  const scratch = await mkdtemp(join(tmpdir(), 'sallyport-cases-'));
  try {
    const plan = { sources: [source], settings: {}, content: [], grants: grantsOf(settings) };
    const outcome = await runOnce<CasesAnswer>(
      'cli/plugin-test-process.js',
      { source, cases, scratch } satisfies CasesTask,
      {
        confinement: confinementOf(settings),
        grants: joinGrants(grantsFor(plan), { read: [resolve(folder)], write: [scratch] }),
        serialization: 'advanced',
      },
    );
    if (!('answer' in outcome)) {
      throw new Error(`The engine ${source.label} ended its process (${outcome.signal ?? outcome.code ?? 'frozen'}).`);
    }
    if (typeof outcome.answer === 'string') throw new Error(outcome.answer);
    if (cases.length === 0) throw new Error(`There are no cases in ${folder}.`);
    return outcome.answer;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
