// Recall and false alarms on texts, each sent with its kind. `--sources=A,B` picks sources of the test data, and
// `--rows=FILE` reads JSON Lines of your own in its place.
import { compareWithPeers } from './payloads/compare.js';
import { injectionRows } from './payloads/injection-rows.js';

export async function run(): Promise<void> {
  await compareWithPeers(injectionRows());
}
