// Whether time grows no faster than the job: ten times the bytes, and ten times the members.
import { printTable } from '../eval/payloads/table.js';
import { MB } from '../src/base/units.js';
import type { ScanResult } from '../src/scans/result-schema.js';
import type { BenchServer } from './appliance.js';
import { call } from './messaging/load.js';
import { archiveOf, LARGE_FILES } from './scan/large-files.js';
import { medianBy, type Sample, secondsSince, uploadOf, withSetting } from './scan/setting.js';

const ROUNDS = 5;
const MEMBERS = 2000;

async function compare(server: BenchServer, kind: string, pair: readonly Sample[]): Promise<(string | number)[]> {
  const contenders = pair.map((sample) => ({ request: uploadOf(server, sample, '?wait=true'), times: [] as number[] }));
  let incomplete = 0;
  for (let round = 0; round < ROUNDS; round++) {
    for (const { request, times } of contenders) {
      const start = performance.now();
      const result = await call<ScanResult>(server.port, request);
      times.push(secondsSince(start));
      if (result.incomplete || result.error) incomplete++;
    }
  }
  const [small = 0, large = 0] = contenders.map(({ times }) => medianBy(times, Number));
  return [kind, small.toFixed(2), large.toFixed(2), (large / small).toFixed(1), incomplete];
}

export const run = (): Promise<void> =>
  withSetting(async ({ samples, serve }) => {
    const server = await serve();
    const rows = [];
    for (const [kind, make] of Object.entries(LARGE_FILES)) {
      rows.push(await compare(server, `${kind}, 10 and 100 MB`, [make(samples, 10 * MB), make(samples, 100 * MB)]));
    }
    const archives = [await archiveOf(samples, MEMBERS), await archiveOf(samples, 10 * MEMBERS)];
    rows.push(await compare(server, `tar.gz, ${MEMBERS} and ${10 * MEMBERS} members`, archives));
    console.log(`From the upload's first byte to the verdict; median of ${ROUNDS} rounds\n`);
    printTable(['', 'small, s', 'large, s', 'times', 'incomplete'], rows);
  });
