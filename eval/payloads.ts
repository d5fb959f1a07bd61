// Recall and false alarms on secrets, personal data and tool calls.
import { compareWithPeers } from './payloads/compare.js';
import { readRows } from './payloads/labelled-rows.js';
import { evaluatePersonalData, evaluateSecrets } from './payloads/sensitive-data.js';

export async function run(): Promise<void> {
  await evaluateSecrets();
  const [calls, personal] = ['toolcalls.jsonl', 'pii.jsonl'].map(readRows);
  if (!calls || !personal) {
    console.log('The rest needs the labelled data: set SALLYPORT_TEST_DATA to the folder that holds data/agent.');
    return;
  }
  evaluatePersonalData(personal);
  await compareWithPeers(calls);
}
