import { openInProcessScanner } from '../../src/scans/in-process-scanner.js';
import { type LabelledRow, PAYLOAD_ENGINES, spread } from './labelled-rows.js';
import { loadPeers } from './peers.js';
import { printTable, share } from './table.js';

const ROWS_PER_SOURCE = process.argv.includes('--all') ? Infinity : 300;

type Detector = (row: LabelledRow) => Promise<boolean>;

async function printShares(rows: readonly LabelledRow[], detectors: Record<string, Detector>): Promise<void> {
  const table: (string | number)[][] = [];
  for (const source of [...new Set(rows.map((row) => row.source))].sort()) {
    const sample = spread(
      rows.filter((row) => row.source === source),
      ROWS_PER_SOURCE,
    );
    const cells: string[] = [];
    for (const detect of Object.values(detectors)) {
      let flagged = 0;
      for (const row of sample) if (await detect(row)) flagged++;
      cells.push(share(flagged, sample.length));
    }
    table.push([source, sample.length, ...cells]);
  }
  printTable(['Source', 'Texts', ...Object.keys(detectors)], table);
}

/** Prints the share of each source that is stopped. `--all` reads every row, and `--no-peers` leaves the peers out. */
export async function compareWithPeers(rows: readonly LabelledRow[]): Promise<void> {
  const scanner = await openInProcessScanner({ engines: PAYLOAD_ENGINES });
  const detectors: Record<string, Detector> = {
    sallyport: async ({ text, kind, context }) =>
      (await scanner.payload(text, { kind, context })).safetyScore.recommendedAction !== 'Allow',
  };
  if (!process.argv.includes('--no-peers')) {
    for (const [name, detect] of Object.entries(await loadPeers())) detectors[name] = async ({ text }) => detect(text);
  }
  for (const [label, title] of ['Harmless', 'Harmful'].entries()) {
    console.log(`${title}, stopped:\n`);
    await printShares(
      rows.filter((row) => row.label === label),
      detectors,
    );
  }
}
