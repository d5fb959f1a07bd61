import { openInProcessScanner } from '../../src/scans/in-process-scanner.js';
import { packagePassages } from './package-passages.js';
import {
  fill,
  LOOKALIKE_TEMPLATES,
  OTHER_TEMPLATES,
  pick,
  type Random,
  seededRandom,
  VENDOR_TEMPLATES,
} from './secret-samples.js';
import { printTable, share } from './table.js';

const SEED = 20_261;
const PASSAGES_PER_SORT = 700;

/** Puts `value` on a line of its own, or between two words. */
function plant(random: Random, passage: string, value: string): string {
  const at = passage.indexOf(random() < 0.5 ? '\n' : ' ', Math.floor(random() * passage.length));
  return at < 0 ? `${passage}\n${value}` : `${passage.slice(0, at + 1)}${value}${passage.slice(at)}`;
}

export async function evaluateSecrets(): Promise<void> {
  const random = seededRandom(SEED);
  const scanner = await openInProcessScanner({ engines: ['sensitive-data'] });
  const isFlagged = async (text: string): Promise<boolean> =>
    (await scanner.payload(text)).safetyScore.recommendedAction !== 'Allow';
  const rows: (string | number)[][] = [];
  const quiet: string[] = [];
  for (const [sort, passages] of Object.entries(packagePassages(random, PASSAGES_PER_SORT))) {
    const before = quiet.length;
    for (const passage of passages) if (!(await isFlagged(passage))) quiet.push(passage);
    rows.push([
      `nothing, in ${sort}`,
      passages.length,
      share(passages.length - quiet.length + before, passages.length),
    ]);
  }
  const groups = {
    'ids, hashes and placeholders': LOOKALIKE_TEMPLATES,
    "vendors' credentials": [...VENDOR_TEMPLATES.values()],
    ...OTHER_TEMPLATES,
  };
  for (const [group, templates] of Object.entries(groups)) {
    let flagged = 0;
    for (let trial = 0; trial < PASSAGES_PER_SORT; trial++) {
      const value = fill(random, templates[trial % templates.length] as string);
      if (await isFlagged(plant(random, pick(random, quiet), value))) flagged++;
    }
    rows.push([group, PASSAGES_PER_SORT, share(flagged, PASSAGES_PER_SORT)]);
  }
  console.log('Generated values, planted in passages of the installed packages:\n');
  printTable(['Planted', 'Texts', 'Flagged'], rows);
}
