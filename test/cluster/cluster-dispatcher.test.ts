import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { ClusterDispatcher } from '../../src/cluster/server/cluster-dispatcher.js';
import type { Offered } from '../../src/cluster/server/offers.js';
import { SendWindow } from '../../src/cluster/server/send-window.js';
import type { ScanJob } from '../../src/engines/job.js';

const REPORT = { work: { ms: 0 } };

/** One thread on the server and one on a worker. No scan ends until the test says so. */
function site() {
  const here = new Map<string, () => void>();
  const there = new Map<string, Offered>();
  const pool = {
    threads: 1,
    assertRoom: () => {},
    scan: ({ name }: ScanJob) =>
      new Promise<any>((resolve) => here.set(name, () => resolve(here.delete(name) && REPORT))),
  };
  const window = new SendWindow('worker', 1);
  const offers = {
    accepts: () => true,
    workerFor: (job: ScanJob) => (window.hasRoomFor(job) ? window : undefined),
    add: (offered: Offered) => {
      there.set(offered.job.name, offered);
      window.add(offered.job.name, offered.job);
    },
    placeRecalled: () => false,
  };
  const state = { hasWorker: true };
  const dispatcher = new ClusterDispatcher(pool, 100, () =>
    state.hasWorker ? { offers, manifest: '', threads: 1 } : undefined,
  );
  const submit = (name: string, beforeRun?: () => void) => {
    const size = name.startsWith('large') ? 100 * MB : 100;
    const owner = { account: name.endsWith('of B') ? 'b' : 'a' };
    const request = { scanType: 'file', scanText: false } as const;
    return dispatcher.scan({ name, size, sha256: '', source: { path: name }, request }, { owner, beforeRun });
  };
  const endThere = (name: string, report?: object) => {
    const offered = there.get(name)!;
    there.delete(name);
    window.remove(name);
    offered.end(report as never);
    return nextTurn();
  };
  const places = () => ({ here: [...here.keys()], there: [...there.keys()] });
  return { dispatcher, state, submit, endThere, places, here, window };
}

it('fills the workers, then the server, then the queue behind the workers', async () => {
  const { submit, places, endThere, here } = site();
  for (const name of 'abcde') void submit(name);
  expect(places()).toEqual({ there: ['a', 'c'], here: ['b'] });
  await endThere('a', REPORT);
  here.get('b')!();
  await nextTurn();
  expect(places()).toEqual({ there: ['c', 'd'], here: ['e'] });
});

it('queues more on a worker whose scans are quick, and fewer again once they are slow', async () => {
  const { submit, places, endThere, window } = site();
  const observe = (ms: number) => {
    for (let count = 0; count < 40; count++) window.observe({ size: 100, request: {} } as ScanJob, ms);
  };
  observe(2);
  for (const name of 'abcdefghijklm') void submit(name);
  expect(places().there.join('')).toBe('acdefghi');
  observe(500);
  for (const name of 'acdefghi') await endThere(name, REPORT);
  expect(places().there.join('')).toBe('jk');
});

it('lets a small file past a backlog of large ones, which still get their turn on the worker', async () => {
  const { submit, places, endThere } = site();
  for (const name of ['large1', 'large2', 'large3', 'a', 'b']) void submit(name);
  expect(places()).toEqual({ there: ['large1'], here: ['large2', 'a'] });
  await endThere('large1', REPORT);
  expect(places().there).toEqual(['large3', 'b']);
});

it("gives another account's small file to the server's reserve, and its large one the next free thread", async () => {
  const { submit, places, endThere } = site();
  for (const name of ['large1', 'large2', 'large3', 'large4', 'large of B', 'a', 'b', 'c of B']) void submit(name);
  expect(places()).toEqual({ there: ['large1'], here: ['large2', 'a', 'c of B'] });
  await endThere('large1', { work: { ms: 60_000 } });
  expect(places().there[0]).toBe('large of B');
});

it('hands all to the pool when the last worker goes, but for what was withdrawn', async () => {
  const { dispatcher, state, submit, places, endThere } = site();
  for (const name of 'abcd') void submit(name);
  const withdrawn = expect(submit('e', () => AbortSignal.abort().throwIfAborted())).rejects.toThrow(/aborted/);
  state.hasWorker = false;
  dispatcher.place();
  await Promise.all([endThere('a'), endThere('c'), withdrawn]);
  expect(places()).toEqual({ there: [], here: ['b', 'd', 'a', 'c'] });
});
