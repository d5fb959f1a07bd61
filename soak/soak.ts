// One soak, from an empty folder to its findings.
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../src/base/errors.js';
import { SECOND_MS } from '../src/base/units.js';
import { check } from './checks/check.js';
import type { Violation } from './checks/violation.js';
import { Client } from './client.js';
import { FAULTS, type Fault, injectFaults, type Stage } from './faults.js';
import { type Folders, makeFolders } from './folders.js';
import { startGuards } from './guards.js';
import { Ledger } from './ledger.js';
import { contentsOf } from './load/drop-folder.js';
import { startActors } from './load/load.js';
import { readHeld } from './load/transfers.js';
import { MIN_JUDGED_MS, type Trend, watchMemory } from './memory.js';
import { Random } from './random.js';
import { Server } from './server.js';
import { furnish, startService } from './site.js';
import { SmallDisk } from './small-disk.js';
import { heldTransfersOf, leftoversOf, snapshotOf } from './snapshot.js';
import { startSyslog } from './syslog.js';
import { until } from './wait.js';

/** Several times what the load stores, so that the disk is full only when we fill it. */
const DISK_BASE_MB = 128;
const DISK_MB_PER_SECOND = 0.25;

export interface SoakOptions {
  readonly seed: string;
  readonly seconds: number;
  readonly faults: readonly Fault[];
  readonly pace: number;
}

export interface Findings {
  readonly ledger: Ledger;
  readonly answers: ReadonlyMap<string, number>;
  readonly memory: Readonly<Record<string, Trend>>;
  readonly violations: readonly Violation[];
}

export const fillsDisk = ({ faults }: SoakOptions): boolean => faults.some((fault) => FAULTS[fault].fillsDisk);

async function drive(
  options: SoakOptions,
  stage: Stage,
  client: Client,
  dataDir: string,
  folders: Folders,
): Promise<Findings['memory']> {
  const { seconds, faults, pace } = options;
  const { server, ledger, random } = stage;
  const service = await startService(ledger);
  const guards = await startGuards(server, ledger.surprises);
  const stops: (() => unknown)[] = [];
  try {
    server.start();
    await server.listening();
    const site = { ...(await furnish(client, server.key, service.url)), folders, guards };
    const shared = { client, ledger, random, site };
    const stopSenders = startActors('senders', shared, pace);
    stops.push(stopSenders, startActors('receivers', shared, pace));

    const startedAt = performance.now();
    const elapsed = (): number => (performance.now() - startedAt) / SECOND_MS;
    const isOver = (): boolean => elapsed() >= seconds;
    const announce = (fault: Fault): void => console.log(`${elapsed().toFixed(0).padStart(5)} s  ${fault}`);
    const memory = faults.length === 0 ? await watchMemory(server.pid, isOver) : {};
    if (faults.length > 0) await injectFaults(stage, faults, isOver, announce);

    await stopSenders();
    const isDone = (): boolean => readdirSync(join(folders.drop, 'in')).length + leftoversOf(dataDir).length === 0;
    const hasEnded = await until(isDone);
    await readHeld(shared, heldTransfersOf(dataDir));
    // Those downloads are audited, and so sent to syslog.
    if (hasEnded) await until(isDone);
    return memory;
  } finally {
    client.close();
    await stage.disk?.free();
    await Promise.all(stops.map((stop) => stop()));
    await server.end('SIGTERM');
    service.close();
    guards.close();
    ledger.dropFolder = contentsOf(folders.drop);
  }
}

/** After a violation, `folder` holds the ledger, the server's log and its data. */
export async function soak(options: SoakOptions, folder: string): Promise<Findings> {
  const dataDir = join(folder, 'data');
  mkdirSync(dataDir, { mode: 0o700 });
  const diskMb = Math.ceil((DISK_BASE_MB + DISK_MB_PER_SECOND * options.seconds) * options.pace);
  const disk = fillsDisk(options) ? await SmallDisk.mount(dataDir, diskMb) : undefined;
  const ledger = new Ledger();
  const folders = makeFolders(folder);
  const syslog = await startSyslog(ledger);
  const server = new Server(dataDir, ledger, [...folders.flags, '--syslog', syslog.url, '--syslog-format', 'json']);
  const client = new Client(server, ledger);
  process.once('exit', () => void server.end('SIGKILL'));

  let memory: Findings['memory'] = {};
  let violations: Violation[];
  try {
    memory = await drive(options, { server, ledger, disk, random: new Random(options.seed) }, client, dataDir, folders);
    violations = check(ledger, snapshotOf(dataDir));
  } catch (error) {
    violations = [...ledger.surprises, messageOf(error)].map((detail) => ({ kind: 'surprise', detail }));
  }
  syslog.close();
  for (const [detail, { levelsOff }] of Object.entries(memory)) {
    if (!levelsOff && options.seconds * SECOND_MS >= MIN_JUDGED_MS) violations.push({ kind: 'memory grows', detail });
  }
  if (violations.length > 0) {
    writeFileSync(join(folder, 'ledger.json'), JSON.stringify(ledger));
    // The small disk ends with this process.
    if (disk)
      cpSync(dataDir, `${dataDir}-copy`, { recursive: true, filter: (path) => !basename(path).endsWith('.sock') });
  }
  await disk?.unmount();
  return { ledger, answers: client.answers, memory, violations };
}
