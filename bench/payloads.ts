// The time that the four payload engines take for an ordinary text, beside two npm packages, on one thread.
import { PAYLOAD_ENGINES, readRows, spread } from '../eval/payloads/labelled-rows.js';
import { packagePassages } from '../eval/payloads/package-passages.js';
import { type Detector, loadPeers } from '../eval/payloads/peers.js';
import { seededRandom } from '../eval/payloads/secret-samples.js';
import { printTable } from '../eval/payloads/table.js';
import { MB } from '../src/base/units.js';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';

const TEXTS = 1000;
const WARM_UP_TEXTS = 200;
const LARGE_PAYLOAD_BYTES = 10 * MB;

function ordinaryTexts(): { origin: string; texts: string[] } {
  const rows = readRows('injection.jsonl')?.filter(({ label }) => label === 0);
  if (rows) return { origin: 'prompts, mails and tool results', texts: rows.map(({ text }) => text) };
  return {
    origin: "passages of the installed packages' docs",
    texts: packagePassages(seededRandom(1), 5 * TEXTS).prose,
  };
}

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export async function run(): Promise<void> {
  const { origin, texts } = ordinaryTexts();
  const scanner = await openInProcessScanner({ engines: PAYLOAD_ENGINES });
  const detectors: Record<string, Detector> = {
    sallyport: async (text) => (await scanner.payload(text)).safetyScore.recommendedAction !== 'Allow',
    ...(await loadPeers()),
  };
  const entrants = Object.entries(detectors).map(([name, detect]) => ({ name, detect, timesMs: [] as number[] }));
  for (const text of spread(texts.slice(1), WARM_UP_TEXTS)) for (const { detect } of entrants) await detect(text);

  // Taking turns text by text exposes all three to the same drift of the machine.
  const sample = spread(texts, TEXTS);
  for (const text of sample) {
    for (const { detect, timesMs } of entrants) {
      const startedAt = performance.now();
      await detect(text);
      timesMs.push(performance.now() - startedAt);
    }
  }
  const yardstickMs = mean(entrants.find(({ name }) => name === 'llm_guardrail')?.timesMs ?? []);
  const averageChars = Math.round(mean(sample.map((text) => text.length)));
  console.log(`${sample.length} ordinary ${origin}, ${averageChars} characters on average:\n`);
  printTable(
    ['Detector', 'Mean ms', 'Median ms', '99th percentile ms', 'Mean against llm_guardrail'],
    entrants.map(({ name, timesMs }) => {
      const sorted = timesMs.toSorted((a, b) => a - b);
      const percentile = (rank: number): string => (sorted[Math.floor(sorted.length * rank)] ?? 0).toFixed(2);
      return [
        name,
        mean(timesMs).toFixed(2),
        percentile(0.5),
        percentile(0.99),
        `${(mean(timesMs) / yardstickMs).toFixed(2)}x`,
      ];
    }),
  );

  const large = await scanner.payload(Buffer.alloc(LARGE_PAYLOAD_BYTES, texts.join('\n\n')).toString());
  const byEngine = Object.entries(large.work.engineMs).map(([name, ms]) => `${name} ${Math.round(ms)}`);
  console.log(`One payload of 10 MB: ${large.scanTimeMs} ms (${byEngine.join(', ')}).`);
}
