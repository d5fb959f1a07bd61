// What is done to the server while the load runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { KB, SECOND_MS } from '../src/base/units.js';
import type { Ledger, Sent } from './ledger.js';
import type { Random } from './random.js';
import type { Server } from './server.js';
import type { SmallDisk } from './small-disk.js';
import { until } from './wait.js';

const SQUEEZE_INTERVAL_MS = 150;

export interface Stage {
  readonly server: Server;
  readonly ledger: Ledger;
  readonly random: Random;
  /** Present when a chosen fault fills it. */
  readonly disk: SmallDisk | undefined;
}

const pause = ({ random }: Stage, mostSeconds: number): Promise<void> =>
  sleep(random.between(0, mostSeconds * SECOND_MS));

/** Waits for a request that is answered from now on. */
async function next<Entry extends Sent>(
  entries: readonly Entry[],
  isWanted: (entry: Entry) => boolean,
  complaint: string,
): Promise<void> {
  const from = entries.length;
  if (!(await until(() => entries.slice(from).some(isWanted)))) throw new Error(complaint);
}

const isAcknowledged = ({ outcome }: Sent): boolean => outcome === 'acknowledged';

/** Engines take seconds to load, and a fault before then meets no scan at work. */
const nextVerdict = ({ ledger }: Stage): Promise<void> =>
  next(ledger.scans, ({ threatLevel, isMalicious }) => !isMalicious && !!threatLevel, 'No scan got a verdict.');

async function killServer(stage: Stage): Promise<void> {
  const { server, random } = stage;
  await server.end('SIGKILL');
  server.start();
  // Sometimes again, while it recovers from the first.
  if (random.oneIn(3)) {
    await pause(stage, 2);
    await server.end('SIGKILL');
    server.start();
  }
  await server.listening();
}

/** The second kill meets the replacement, or the side host that reruns what was in flight. */
async function killHost(stage: Stage): Promise<void> {
  const { server, random } = stage;
  await nextVerdict(stage);
  for (let kills = random.between(1, 2); kills > 0; kills--) {
    if (!(await until(() => server.scanHosts().length > 0))) throw new Error('No scan host was started.');
    const hosts = server.scanHosts();
    if (hosts.length > 0) signalAll([random.pick(hosts)], 'SIGKILL');
    await pause(stage, 2);
  }
}

function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended meanwhile.
    }
  }
}

/** Nothing wakes them: the server must end each by itself. The second round meets replacements while they start. */
async function freezeChildren(stage: Stage): Promise<void> {
  const { server, random } = stage;
  await nextVerdict(stage);
  for (let rounds = random.between(1, 2); rounds > 0; rounds--) {
    const frozen = server.children();
    signalAll(frozen, 'SIGSTOP');
    if (!(await until(() => !server.children().some((pid) => frozen.includes(pid))))) {
      throw new Error('A frozen child process was not replaced.');
    }
    await pause(stage, 2);
  }
  await nextVerdict(stage);
}

/** As when a machine is suspended, for longer than a child alone may be stopped. No host may be lost to it. */
async function freezeAll(stage: Stage): Promise<void> {
  const { server, random } = stage;
  await nextVerdict(stage);
  const hosts = server.scanHosts();
  const frozen = [server.pid, ...server.children()];
  signalAll(frozen, 'SIGSTOP');
  await sleep(random.between(4 * SECOND_MS, 6 * SECOND_MS));
  signalAll(frozen.reverse(), 'SIGCONT');
  await nextVerdict(stage);
  if (!server.scanHosts().some((pid) => hosts.includes(pid))) throw new Error('A pause cost a healthy scan host.');
}

/** Full until the database feels it, and then with scraps of room, so that some writes pass and the next ones fail. */
async function fillDisk(stage: Stage): Promise<void> {
  const { ledger, random } = stage;
  const disk = stage.disk as SmallDisk;
  await nextVerdict(stage);
  await disk.fill();
  await next(ledger.messages, ({ outcome }) => outcome === 'refused', 'A full disk refused no message.');
  for (let squeezes = random.between(10, 40); squeezes > 0; squeezes--) {
    await disk.fill(random.oneIn(2) ? random.between(0, 400 * KB) : 0);
    await sleep(SQUEEZE_INTERVAL_MS);
  }
  await disk.free();
}

/** After a kill it must serve at once. A clean stop removes SQLite's side files, so it may then wait for room. */
function startOnFullDisk(signal: 'SIGKILL' | 'SIGTERM'): (stage: Stage) => Promise<void> {
  return async (stage) => {
    const { server } = stage;
    const disk = stage.disk as SmallDisk;
    await disk.fill();
    await pause(stage, 2);
    await server.end(signal);
    await disk.fill();
    server.start();
    if (signal === 'SIGKILL') await server.listening();
    else await until(() => server.serving !== undefined, 4 * SECOND_MS);
    await pause(stage, 2);
    await disk.free();
    await server.listening();
  };
}

export const FAULTS = {
  'kill-server': { fillsDisk: false, inject: killServer },
  'kill-host': { fillsDisk: false, inject: killHost },
  'freeze-children': { fillsDisk: false, inject: freezeChildren },
  'freeze-all': { fillsDisk: false, inject: freezeAll },
  'full-disk': { fillsDisk: true, inject: fillDisk },
  'kill-on-full-disk': { fillsDisk: true, inject: startOnFullDisk('SIGKILL') },
  'stop-on-full-disk': { fillsDisk: true, inject: startOnFullDisk('SIGTERM') },
};
export type Fault = keyof typeof FAULTS;

/** Injects each fault at least once, and goes on until `isOver`. After each, the server must serve again by itself. */
export async function injectFaults(
  stage: Stage,
  faults: readonly Fault[],
  isOver: () => boolean,
  announce: (fault: Fault) => void,
): Promise<void> {
  const { ledger, random } = stage;
  const inject = async (fault: Fault): Promise<void> => {
    if (random.oneIn(2)) await nextVerdict(stage);
    await pause(stage, 3);
    announce(fault);
    await FAULTS[fault].inject(stage);
    const areas = ['messages', 'scans', 'transfers', 'runs'] as const;
    await Promise.all(
      areas.map((area) => next<Sent>(ledger[area], isAcknowledged, `No ${area} were taken after ${fault}.`)),
    );
  };
  for (const fault of random.shuffled(faults)) await inject(fault);
  while (!isOver()) await inject(random.pick(faults));
  // A restart would clear up after a full disk, and so hide what the running server fails to.
  if (faults.includes('full-disk')) await inject('full-disk');
}
