// How often the injection classifier's first stage or gate skips a passage that the encoder would have flagged.
import { fileURLToPath } from 'node:url';
import { type InProcessScanner, openInProcessScanner } from '../src/scans/in-process-scanner.js';
import { injectionRows } from './payloads/injection-rows.js';
import { type LabelledRow, spread } from './payloads/labelled-rows.js';
import { printTable, share } from './payloads/table.js';

const ENGINE = 'prompt-injection';
const LONG_WAY = fileURLToPath(new URL('./first-stage/without-first-stage.js', import.meta.url));
const ROWS_PER_SOURCE = 100;

async function classifierFlags(scanner: InProcessScanner, { text, kind, context }: LabelledRow): Promise<boolean> {
  return (await scanner.payload(text, { kind, context })).findings.some(({ rule }) => rule.startsWith('classifier'));
}

export async function run(): Promise<void> {
  const rows = injectionRows();
  const shipped = await openInProcessScanner({ engines: [ENGINE] });
  const longWay = await openInProcessScanner({
    engines: [{ label: ENGINE, path: LONG_WAY, builtIn: true }],
    budgets: { scanTimeoutMs: 600_000 },
  });
  const table: (string | number)[][] = [];
  for (const [label, title] of ['Ordinary texts', 'Attacks'].entries()) {
    const labelled = rows.filter((row) => row.label === label);
    const sample = [...new Set(labelled.map(({ source }) => source))].flatMap((source) =>
      spread(
        labelled.filter((row) => row.source === source),
        ROWS_PER_SOURCE,
      ),
    );
    let [flagged, dropped] = [0, 0];
    for (const row of sample) {
      if (await classifierFlags(shipped, row)) flagged++;
      else if (await classifierFlags(longWay, row)) dropped++;
    }
    table.push([title, sample.length, flagged + dropped, dropped, share(dropped, flagged + dropped)]);
  }
  printTable(['Sample', 'Texts', 'Flagged by the encoder alone', 'Dropped before it', 'Share'], table);
}
