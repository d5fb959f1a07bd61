import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { createLogger } from '../../src/base/log.js';
import { unexaminedReport } from '../../src/base/scan-report.js';
import { Offers } from '../../src/cluster/server/offers.js';
import { Roster } from '../../src/cluster/server/roster.js';

const MANIFEST = 'm';
const TIMEOUT_MS = 10_000;
const JOB = { name: 'a', size: 1, sha256: 's', source: { bytes: Buffer.from('a') }, request: {} } as any;
const type = { id: 'text', mime: 'text/plain', extensions: [] };
const REPORT = { ...unexaminedReport({ ...JOB, type }, ''), gaps: [] };

/** Workers of one thread each, and one scan, which the first of them has been sent. */
function site(...names: string[]) {
  const log = createLogger('silent');
  const roster = new Roster(TIMEOUT_MS, Date.now, log);
  const orders: string[] = [];
  const endings: unknown[] = [];
  let scan = '';
  const offers = new Offers({
    bucket: {} as never,
    roster,
    send: async (worker, { head }) => {
      if ('scan' in head) scan = head.scan;
      orders.push(`${'scan' in head ? 'scan' : 'withdraw'} ${worker}`);
    },
    currentManifest: () => MANIFEST,
    maxMessageBytes: 1_000_000,
    timeoutMs: TIMEOUT_MS,
    log,
  });
  const beat = (id: string, scans: string[] = []) => {
    const heartbeat = { id, name: id, version: '', threads: 1, state: 'ready' as const, edition: MANIFEST, scans };
    roster.hear(heartbeat);
    offers.hear(heartbeat);
  };
  /** The server's own threads are busy throughout. */
  const pass = (ms: number, ...heard: string[]) => {
    roster.age(ms);
    for (const id of heard) beat(id);
    offers.age(ms);
    offers.placeRecalled(() => false);
  };
  const answer = (worker: string, outcome: object) =>
    offers.receive({ scan, worker, offset: 0, isLast: true }, Buffer.from(JSON.stringify(outcome)));
  for (const name of names) beat(name);
  const end = (report: any) => void endings.push(report?.worker ?? 'server');
  offers.add({ job: JOB, isWanted: () => true, end }, MANIFEST, offers.workerFor(JOB, MANIFEST)!);
  return { offers, orders, endings, pass, answer, confirm: (id: string) => beat(id, [scan]) };
}

it('gives a scan that a frozen worker never began to another, and takes only the first report', () => {
  const { orders, endings, pass, answer } = site('one', 'two');
  pass(5000, 'two');
  expect(orders).toEqual(['scan one', 'withdraw one', 'scan two']);
  expect([answer('one', { report: REPORT }), answer('two', { report: REPORT })]).toEqual([true, false]);
  expect([endings, orders.at(-1)]).toEqual([['one'], 'withdraw two']);
});

it('leaves a scan that has begun with its worker until the timeout', () => {
  const { orders, pass, confirm } = site('one', 'two');
  confirm('one');
  pass(TIMEOUT_MS, 'two');
  expect(orders).toEqual(['scan one']);
  pass(1, 'two');
  expect(orders.at(-1)).toBe('scan two');
});

it('ends a scan that is declined twice, and frees its place', () => {
  const { offers, endings, pass, answer } = site('one');
  answer('one', { declined: true });
  pass(0);
  expect(endings).toEqual([]);
  answer('one', { declined: true });
  expect([endings, offers.count, offers.workerFor(JOB, MANIFEST)?.load]).toEqual([['server'], 0, 0]);
});

it('takes no report from a worker that was not sent the scan', () => {
  const { endings, answer } = site('one', 'two');
  expect([answer('two', { report: REPORT }), answer(randomUUID(), { report: REPORT })]).toEqual([false, false]);
  expect(endings).toEqual([]);
});
