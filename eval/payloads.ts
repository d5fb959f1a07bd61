// Recall and false alarms on secrets and tool calls.
import { compareWithPeers } from './payloads/compare.js';
import { readRows } from './payloads/labelled-rows.js';
import { evaluateSecrets } from './payloads/sensitive-data.js';

export async function run(): Promise<void> {
  await evaluateSecrets();
  const calls = readRows('toolcalls.jsonl');
  if (!calls) {
    console.log('The rest needs the labelled data: set SALLYPORT_TEST_DATA to the folder that holds data/agent.');
    return;
  }
  await compareWithPeers(calls);
}
