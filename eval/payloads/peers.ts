import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import vard from '@andersmyrmel/vard';

/** Whether a detector flags the text. */
export type Detector = (text: string) => boolean | Promise<boolean>;

interface Guardrail {
  checkAll(text: string): Promise<{ allowed: boolean }>;
}

/** Both with their default settings, except that vard's length limit is lifted: it would count as a detection. */
export async function loadPeers(): Promise<{ vard: Detector; llm_guardrail: Detector }> {
  // The package has no types.
  const guardrail: Guardrail = await import(
    pathToFileURL(createRequire(import.meta.url).resolve('llm_guardrail')).href
  );
  const validator = vard.moderate().maxLength(Number.MAX_SAFE_INTEGER);
  return {
    vard: (text) => !validator.safeParse(text).safe,
    llm_guardrail: async (text) => !(await guardrail.checkAll(text)).allowed,
  };
}
