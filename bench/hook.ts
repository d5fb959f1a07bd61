// `sallyport guard hook` beside an empty Node script. It may take twice as long as that, plus the scan.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printTable } from '../eval/payloads/table.js';
import { builtPath } from '../src/base/package.js';
import { SallyportClient } from '../src/client/index.js';
import { MAX_CONTEXT_CHARS } from '../src/guard/context.js';
import { readTranscript } from '../src/guard/transcript.js';
import { type BenchServer, startAppliance } from './appliance.js';
import { medianBy } from './scan/setting.js';

const ROUNDS = 41;
const CALL = { name: 'Bash', arguments: { command: 'npm test' } };
/** A step is a call and 4 KB of output, and the user speaks at every fiftieth. */
const TRANSCRIPTS = { '5 steps': 5, '10,000 steps (45 MB)': 10_000 };

function transcriptOf(steps: number): string {
  const line = (role: string, content: unknown): string => JSON.stringify({ type: role, message: { role, content } });
  const output = 'export const total = items.reduce((sum, item) => sum + item, 0);\n'.repeat(64);
  return Array.from({ length: steps }, (_, step) => [
    ...(step % 50 === 0 ? [line('user', 'Fix the failing test.')] : []),
    line('assistant', [{ type: 'tool_use', id: `t${step}`, name: 'Read', input: { file_path: `src/${step}.ts` } }]),
    line('user', [{ type: 'tool_result', tool_use_id: `t${step}`, content: output }]),
  ])
    .flat()
    .join('\n');
}

/** Taking turns exposes all to the same drift of the machine. */
async function medianTimes(tasks: readonly (() => unknown)[]): Promise<number[]> {
  const entrants = tasks.map((task) => ({ task, timesMs: [] as number[] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { task, timesMs } of entrants) {
      const startedAt = performance.now();
      await task();
      timesMs.push(performance.now() - startedAt);
    }
  }
  return entrants.map(({ timesMs }) => medianBy(timesMs, (ms) => ms));
}

async function measure({ url, key }: BenchServer, emptyScript: string, transcript: string): Promise<string[]> {
  const event = { hook_event_name: 'PreToolUse', tool_name: CALL.name, tool_input: CALL.arguments };
  const input = JSON.stringify({ ...event, transcript_path: transcript });
  const env = { SALLYPORT_URL: url, SALLYPORT_API_KEY: key };
  const node = (...args: string[]): void => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { input, env, encoding: 'utf8' });
    if (status !== 0 || stdout) throw new Error(`The call was not allowed: ${stdout}${stderr}`);
  };
  const client = new SallyportClient({ url, apiKey: key });
  const context = readTranscript(transcript, { maxChars: MAX_CONTEXT_CHARS });
  const [empty = 0, scan = 0, hook = 0] = await medianTimes([
    () => node(emptyScript),
    () => client.scanPayload({ payload: JSON.stringify(CALL), kind: 'tool_call', context }),
    () => node(builtPath('cli/sallyport.cjs'), 'guard', 'hook'),
  ]);
  return [...[empty, scan, hook].map((ms) => ms.toFixed(1)), ((hook - scan) / empty).toFixed(2)];
}

export async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'sallyport-bench-'));
  const written = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const server = await startAppliance(join(folder, 'data'));
  try {
    const rows: string[][] = [];
    for (const [name, steps] of Object.entries(TRANSCRIPTS)) {
      rows.push([name, ...(await measure(server, written('empty.js', ''), written('t.jsonl', transcriptOf(steps))))]);
    }
    console.log(`An allowed call; median of ${ROUNDS} rounds\n`);
    printTable(['Transcript', 'Empty script ms', 'Scan ms', 'Hook ms', 'Hook less scan, in empty scripts'], rows);
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}
