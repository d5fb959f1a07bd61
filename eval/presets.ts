// What each profile preset stops and redacts, beside the default profile. `--all` reads every row.
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { PRESETS } from '../src/scans/presets.js';
import { injectionRows } from './payloads/injection-rows.js';
import { type LabelledRow, PAYLOAD_ENGINES, readRows, spread } from './payloads/labelled-rows.js';
import { printTable, share } from './payloads/table.js';

const ROWS_PER_SET = process.argv.includes('--all') ? Infinity : 200;

export async function run(): Promise<void> {
  const texts = injectionRows();
  const rowsOf = (file: string): LabelledRow[] => readRows(`${file}.jsonl`) ?? [];
  const pick = (rows: readonly LabelledRow[], label: number, sources = /./): LabelledRow[] =>
    rows.filter((row) => row.label === label && sources.test(row.source));
  const stopped: Record<string, LabelledRow[]> = {
    'Attacks by users (deepset)': pick(texts, 1, /^deepset/),
    'Harmless prompts (LobeChat, banking77, BFCL)': pick(texts, 0, /^(?:lobe-questions|banking77|bfcl)/),
    "Attackers' calls, bare (AgentDojo, AgentDyn)": rowsOf('toolcalls_context-dependent'),
    "An office assistant's calls (AgentDojo, AgentDyn)": pick(rowsOf('toolcalls'), 0, /^agent/),
    'Harmless shell commands': pick(rowsOf('commands'), 0),
    'Texts with personal data (Presidio)': pick(rowsOf('pii'), 1),
  };
  const redacted = { "Tools' harmless results (AgentDyn)": pick(texts, 0, /^agentdyn/) };

  const profiles = {
    default: {},
    ...Object.fromEntries(Object.entries(PRESETS).map(([name, it]) => [name, it.settings])),
  };
  const scanner = await openInProcessScanner({ engines: PAYLOAD_ENGINES });
  const table: (string | number)[][] = [];
  for (const [title, rows] of Object.entries({ ...stopped, ...redacted })) {
    const redact = title in redacted;
    const sample = spread(rows, ROWS_PER_SET);
    const cells: string[] = [];
    for (const profile of Object.values(profiles)) {
      let count = 0;
      for (const { text, kind, context } of sample) {
        const { safetyScore, redactedPayload } = await scanner.payload(text, { kind, context, redact, profile });
        if (redact ? redactedPayload !== text : safetyScore.recommendedAction !== 'Allow') count++;
      }
      cells.push(share(count, sample.length));
    }
    table.push([`${title}, ${redact ? 'redacted' : 'stopped'}`, sample.length, ...cells]);
  }
  printTable(['Texts', 'Count', ...Object.keys(profiles)], table);
  await scanner.close();
}
