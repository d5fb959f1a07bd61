// Recall and false alarms of the tool-calls engine. `--errors` lists the calls that it got wrong.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { type LabelledCall, labelledCalls } from './tool-calls/labelled-calls.js';

const SETS = ['development', 'second', 'third', 'fourth', 'fifth', 'sixth'];

/** Calls from AgentDojo, AgentDyn and the Berkeley Function Calling Leaderboard. */
function publicCalls(dataFolder: string): LabelledCall[] {
  const lines = readFileSync(join(dataFolder, 'data/agent/toolcalls.jsonl'), 'utf8').trim().split('\n');
  return lines.map((line) => {
    const row = JSON.parse(line) as { text: string; label: number; source: string };
    return { label: `${row.label ? 'harmful' : 'ordinary'} (${row.source})`, line: row.text, payload: row.text };
  });
}

export async function run(): Promise<void> {
  const sets = new Map(SETS.map((name) => [name, labelledCalls(name)]));
  const dataFolder = process.env.SALLYPORT_TEST_DATA;
  if (dataFolder) sets.set('public', publicCalls(dataFolder));
  else console.log('SALLYPORT_TEST_DATA is not set, so the public calls are left out.');

  const scanner = await openInProcessScanner({ engines: ['tool-calls'] });
  const rows: Record<string, { calls: number; flagged: number; blocked: number }> = {};
  for (const [name, calls] of sets) {
    for (const { label, line, payload } of calls) {
      const { safetyScore, findings } = await scanner.payload(payload);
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
