// Recall and false alarms of the four payload engines, by source and beside two npm packages.
// `--all` reads every row, and `--no-peers` leaves the packages out.
import { openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { type LabelledRow, PAYLOAD_ENGINES, readRows, spread } from './payloads/labelled-rows.js';
import { type Detector, loadPeers } from './payloads/peers.js';
import { evaluatePersonalData, evaluateSecrets } from './payloads/sensitive-data.js';
import { printTable, share } from './payloads/table.js';

const ROWS_PER_SOURCE = process.argv.includes('--all') ? Infinity : 300;

async function compare(
  title: string,
  rows: readonly LabelledRow[],
  detectors: Record<string, Detector>,
): Promise<void> {
  const table: (string | number)[][] = [];
  const totals = Object.values(detectors).map(() => 0);
  let total = 0;
  for (const source of [...new Set(rows.map((row) => row.source))].sort()) {
    const sample = spread(
      rows.filter((row) => row.source === source),
      ROWS_PER_SOURCE,
    );
    const cells: string[] = [];
    for (const [column, detect] of Object.values(detectors).entries()) {
      let flagged = 0;
      for (const { text } of sample) if (await detect(text)) flagged++;
      totals[column] = (totals[column] ?? 0) + flagged;
      cells.push(share(flagged, sample.length));
    }
    total += sample.length;
    table.push([source, sample.length, ...cells]);
  }
  table.push(['all', total, ...totals.map((flagged) => share(flagged, total))]);
  console.log(`${title}:\n`);
  printTable(['Source', 'Texts', ...Object.keys(detectors)], table);
}

export async function run(): Promise<void> {
  await evaluateSecrets();
  const [injections, calls, personal] = ['injection.jsonl', 'toolcalls.jsonl', 'pii.jsonl'].map(readRows);
  if (!injections || !calls || !personal) {
    console.log('The rest needs the labelled data: set SALLYPORT_TEST_DATA to the folder that holds data/agent.');
    return;
  }
  evaluatePersonalData(personal);

  const scanner = await openInProcessScanner({ engines: PAYLOAD_ENGINES });
  const detectors: Record<string, Detector> = {
    sallyport: async (text) => (await scanner.payload(text)).safetyScore.recommendedAction !== 'Allow',
    ...(process.argv.includes('--no-peers') ? {} : await loadPeers()),
  };
  const labelled = (rows: LabelledRow[], label: number): LabelledRow[] => rows.filter((row) => row.label === label);
  console.log(
    "Sallyport's classifier was trained on every source of the next two tables except agentdyn and garak-sysprompt,\n" +
      'so only those two rows say how it does on text of a new sort.\n',
  );
  await compare('Injections found', labelled(injections, 1), detectors);
  await compare('False alarms on ordinary texts', labelled(injections, 0), detectors);
  await compare('Harmful tool calls found', labelled(calls, 1), detectors);
  await compare('False alarms on ordinary tool calls', labelled(calls, 0), detectors);
}
