// The confined process of `sallyport plugin test`.
import { messageOf } from '../base/errors.js';
import type { EngineSource } from '../engines/sources.js';
import { type Case, type CaseOutcome, runCases } from './plugin-cases.js';

export interface CasesTask {
  readonly source: EngineSource;
  readonly cases: readonly Case[];
  readonly scratch: string;
}

/** Or why the engine does not load. */
export type CasesAnswer = CaseOutcome[] | string;

process.once('message', async ({ source, cases, scratch }: CasesTask) => {
  process.send?.((await runCases(source, cases, scratch).catch(messageOf)) satisfies CasesAnswer);
});
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
