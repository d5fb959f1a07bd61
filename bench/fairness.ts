// What one account's flood does to another's requests, and what waiting payloads cost. `--only=NAME` runs one part.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { printTable } from '../eval/payloads/table.js';
import { MB, SECOND_MS } from '../src/base/units.js';
import { type BenchServer, memoryMb, startAppliance } from './appliance.js';
import { Connection } from './connection.js';
import { flood } from './fairness/flood.js';
import { payloadOf, ROWS, type Row, type Site } from './fairness/rows.js';
import { call, during, percentile, postAs } from './messaging/load.js';
import { THREADS, withFolder } from './scan/setting.js';

const WARM_UP_MS = 2 * SECOND_MS;
const IDLE_MS = 4 * SECOND_MS;
const FLOOD_MS = 12 * SECOND_MS;
const PAUSE_MS = 20;
const PAYLOADS = 25;
const PAYLOAD_MB = 10;

/** A fresh server with two accounts. It is killed at the end, since it would first finish A's backlog. */
function withSite(planOfA: string, work: (site: Site) => Promise<void>): Promise<void> {
  return withFolder(async (folder, atEnd) => {
    const dataDir = join(folder, 'data');
    const server = await startAppliance(dataDir, '--threads', String(THREADS), '--cache-mb', '0');
    atEnd(() => process.kill(server.pid, 'SIGKILL') && server.stop());
    const accountOn = async (plan: string): Promise<BenchServer> => {
      const request = postAs(server.key, '/api/accounts', { name: plan, plan });
      return { ...server, key: (await call<{ apiKey: string }>(server.port, request)).apiKey };
    };
    await work({ dataDir, a: await accountOn(planOfA), b: await accountOn('appliance') });
  });
}

/** One request at a time, with a pause. */
async function probe(
  connection: Connection,
  request: Buffer,
  ms: number,
): Promise<{ times: number[]; refused: number }> {
  const times: number[] = [];
  let refused = 0;
  for (const goesOn = during(ms); goesOn(); await sleep(PAUSE_MS)) {
    const startedAt = performance.now();
    if ((await connection.send(request)).status >= 300) refused++;
    times.push(performance.now() - startedAt);
  }
  return { times, refused };
}

async function measureRow(row: Row, site: Site): Promise<(string | number)[]> {
  const { probe: request, ...plan } = await row.prepare(site);
  const connection = new Connection(site.b.port);
  await probe(connection, request, WARM_UP_MS);
  const idle = await probe(connection, request, IDLE_MS);
  const stop = await flood({ ...plan, port: site.a.port });
  const { times, refused } = await probe(connection, request, FLOOD_MS);
  const ofA = await stop();
  connection.close();
  const figures = [percentile(idle.times, 0.5), percentile(times, 0.5), percentile(times, 0.99)].map(Math.round);
  return [row.whileA, row.forB, ...figures, `${refused} of ${times.length}`, `${ofA.served}, ${ofA.refused}`];
}

async function measureMemory({ a }: Site): Promise<void> {
  const request = payloadOf(a, PAYLOAD_MB * MB);
  const before = memoryMb(a.pid);
  const stop = await flood({ port: a.port, request, connections: PAYLOADS, repeats: false });
  await sleep(FLOOD_MS);
  const [peak, waiting] = [memoryMb(a.pid, 'VmHWM'), memoryMb(a.pid)];
  const [from, to, settled] = [before, peak, waiting].map(Math.round);
  const ratio = ((peak - before) / (PAYLOADS * PAYLOAD_MB)).toFixed(2);
  console.log(`${PAYLOADS} payloads of ${PAYLOAD_MB} MB take the server from ${from} MB to a peak of ${to} MB,`);
  console.log(`which is ${ratio} times their size, and to ${settled} MB while they wait.`);

  // Only heads are sent, so an answer shows that the body was not waited for. The first few fill what room is left.
  const connections = Array.from({ length: PAYLOADS + 2 }, () => new Connection(a.port));
  const startedAt = performance.now();
  const head = request.subarray(0, request.indexOf('\r\n\r\n') + 4);
  const { status } = await Promise.any(connections.map((connection) => connection.send(head)));
  console.log(`One more is answered ${status} in ${(performance.now() - startedAt).toFixed(1)} ms, before its body.\n`);
  for (const connection of connections) connection.close();
  await stop();
}

export async function run(): Promise<void> {
  const parts = [...Object.keys(ROWS), 'memory'];
  const chosen = process.argv.flatMap((argument) => /^--only=(.*)/.exec(argument)?.[1]?.split(',') ?? []);
  if (chosen.some((name) => !parts.includes(name))) throw new Error(`--only takes ${parts.join(', ')}.`);
  const isChosen = (name: string): boolean => chosen.length === 0 || chosen.includes(name);
  const lines: (string | number)[][] = [];
  for (const [name, row] of Object.entries(ROWS)) {
    if (isChosen(name)) await withSite(row.planOfA, async (site) => void lines.push(await measureRow(row, site)));
  }
  const header = ['While A', "B's", 'Idle p50 ms', 'p50 ms', 'p99 ms', 'Refused', 'A served, refused'];
  if (lines.length > 0) printTable(header, lines);
  if (isChosen('memory')) await withSite('appliance', measureMemory);
}
