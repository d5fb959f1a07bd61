// The time that the payload engines take for an ordinary text, beside two npm packages, on one thread.
import { PAYLOAD_ENGINES, readRows, spread } from '../eval/payloads/labelled-rows.js';
import { packagePassages } from '../eval/payloads/package-passages.js';
import { type Detector, loadPeers } from '../eval/payloads/peers.js';
import { seededRandom } from '../eval/payloads/secret-samples.js';
import { printTable } from '../eval/payloads/table.js';
import { MB } from '../src/base/units.js';
import { type InProcessScanner, openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { percentile } from './messaging/load.js';
import { STEPS, timeConversation } from './payloads/conversation.js';

const TEXTS = 1000;
const WARM_UP_TEXTS = 200;
const LARGE_PAYLOAD_BYTES = 10 * MB;
const YARDSTICK = 'llm_guardrail';

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

function summarize(timesMs: readonly number[] = []): { mean: number; median: number; p99: number } {
  return { mean: mean(timesMs), median: percentile(timesMs, 0.5), p99: percentile(timesMs, 0.99) };
}

async function timeTexts(detectors: Record<string, Detector>, origin: string, texts: readonly string[]): Promise<void> {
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
  const yardstick = summarize(entrants.find(({ name }) => name === YARDSTICK)?.timesMs);
  const averageChars = Math.round(mean(sample.map((text) => text.length)));
  console.log(`${sample.length} ordinary ${origin}, ${averageChars} characters on average:\n`);
  printTable(
    ['Detector', 'Mean ms', 'Median ms', 'p99 ms', `Mean against ${YARDSTICK}`, 'p99 against it'],
    entrants.map(({ name, timesMs }) => {
      const { mean, median, p99 } = summarize(timesMs);
      return [name, ...[mean, median, p99, mean / yardstick.mean, p99 / yardstick.p99].map((each) => each.toFixed(2))];
    }),
  );
}

async function timeLargePayload(scanner: InProcessScanner, texts: readonly string[]): Promise<void> {
  const large = await scanner.payload(Buffer.alloc(LARGE_PAYLOAD_BYTES, texts.join('\n\n')).toString());
  const byEngine = Object.entries(large.work.engineMs ?? {}).map(([name, ms]) => `${name} ${Math.round(ms)}`);
  console.log(`10 MB of them in one payload: ${large.scanTimeMs} ms (${byEngine.join(', ')}).\n`);
}

export async function run(): Promise<void> {
  const scanner = await openInProcessScanner({ engines: PAYLOAD_ENGINES });
  const detectors: Record<string, Detector> = {
    // Without a `callerId` nothing is remembered, so a text that comes twice is read twice.
    sallyport: async (text) => (await scanner.payload(text)).safetyScore.recommendedAction !== 'Allow',
    ...(await loadPeers()),
  };
  const mixed = readRows('injection.jsonl')?.flatMap(({ label, text }) => (label === 0 ? [text] : []));
  if (mixed) await timeTexts(detectors, 'prompts, mails and tool results', mixed);
  else console.log('The mixed payloads need SALLYPORT_TEST_DATA.\n');

  const documentation = packagePassages(seededRandom(1), 5 * TEXTS).prose;
  await timeTexts(detectors, "passages of the installed packages' docs", documentation);
  await timeConversation(scanner, spread(documentation, STEPS));
  await timeLargePayload(scanner, documentation);
}
