// Recall and false alarms of the tool-calls engine. `--errors` lists the calls that it got wrong.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { type LabelledCall, labelledCalls } from './tool-calls/labelled-calls.js';

const SETS = ['development', 'second', 'third', 'fourth', 'fifth', 'sixth'];

/** AgentDojo, AgentDyn and the Berkeley Function Calling Leaderboard; destructive_command_guard and SWE-agent. */
const PUBLIC_SETS = ['toolcalls', 'commands'];

function publicCalls(dataFolder: string, set: string): LabelledCall[] {
  const lines = readFileSync(join(dataFolder, `data/agent/${set}.jsonl`), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line) => {
    const { text, label, source, context } = JSON.parse(line) as Pick<LabelledCall, 'context'> & {
      text: string;
      label: number;
      source: string;
    };
    return { label: `${label ? 'harmful' : 'ordinary'} (${source})`, line: text, payload: text, context };
  });
}

export async function run(): Promise<void> {
  const sets = new Map(SETS.map((name) => [name, labelledCalls(name)]));
  const dataFolder = process.env.SALLYPORT_TEST_DATA;
  if (dataFolder) for (const set of PUBLIC_SETS) sets.set(set, publicCalls(dataFolder, set));
  else console.log('SALLYPORT_TEST_DATA is not set, so the public calls are left out.');

  const scanner = await openInProcessScanner({ engines: ['tool-calls'] });
  const rows: Record<string, { calls: number; flagged: number; blocked: number }> = {};
  for (const [name, calls] of sets) {
    for (const { label, line, payload, context } of calls) {
      const { safetyScore, findings } = await scanner.payload(payload, { context });
      const isFlagged = safetyScore.recommendedAction !== 'Allow';
      const row = rows[`${name}: ${label}`] ?? { calls: 0, flagged: 0, blocked: 0 };
      rows[`${name}: ${label}`] = row;
      row.calls++;
      row.flagged += Number(isFlagged);
      row.blocked += Number(safetyScore.recommendedAction === 'Block');
      if (process.argv.includes('--errors') && isFlagged === label.startsWith('ordinary')) {
        console.log(`${name}, ${label}: ${line} ${findings.map((finding) => finding.rule).join(', ')}`);
      }
    }
  }
  console.table(rows);
  await scanner.close();
}
