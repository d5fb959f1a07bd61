import { describe, expect, it } from 'vitest';
import { check } from '../../soak/checks/check.js';
import { Ledger } from '../../soak/ledger.js';
import { trendOf } from '../../soak/memory.js';
import { type Snapshot, snapshotOf } from '../../soak/snapshot.js';
import { newDevice, publish } from '../support/fleet.js';
import { testServer } from '../support/server.js';
import { writeFiles } from '../support/temporary.js';

const outcome = 'acknowledged';
const [FIRST, SECOND, LEASED, FROM_RUN] = ['{"n":1}', '{"n":2}', '{"token":"event"}', '{"ranAs":"run"}'];

/** A small soak in which nothing went wrong. */
function soundSoak() {
  const message = (id: string, data: string, dest: string) => ({ id, data, dest, tags: '[]', receivedAt: 10 });
  const messages = [
    message('m1', FIRST, 'plain'),
    message('m2', SECOND, 'plain'),
    message('m3', LEASED, 'careful'),
    message('m4', FROM_RUN, 'careful'),
  ];
  const poll = (inbox: string, askedAt: number, ...indexes: number[]) => ({
    ...{ inbox, limit: 2, askedAt, endedAt: askedAt + 1 },
    messages: indexes.map((index) => ({ ...messages[index]! })),
  });
  const file = (id: string, name: string) => ({ id, name, sha256: `hash of ${name}` });
  const ledger: Ledger = {
    ...new Ledger(),
    scans: [{ ...file('s1', 'good'), outcome, isMalicious: false, threatLevel: 'Clean' }],
    transfers: [{ ...file('t1', 'parcel'), outcome, isMalicious: false }],
    downloads: [{ id: 't1', sha256: 'hash of parcel', keepsFile: true }],
    messages: messages.slice(0, 3).map(({ id, data, dest }) => ({ id, data, dest, outcome })),
    polls: [poll('plain', 20, 0), poll('plain', 30, 1), poll('careful', 20, 2), poll('careful', 30, 2, 3)],
    settledAt: { m3: 40 },
    states: [0, 1].map((value) => ({ value, outcome })),
    runs: [{ id: 'run', token: 'job', outcome }],
    calls: ['before', 'before', 'after'].map((step) => ({ runId: 'run', step, idempotencyKey: step })),
    webhooks: ['s1'],
  };
  const snapshot: Snapshot = {
    scans: [file('s1', 'good'), file('s2', 'parcel'), file('s3', 'run')].map((it) => ({
      ...it,
      threatLevel: 'Clean',
      action: 'Allow',
      gap: null,
    })),
    transfers: [{ ...file('t1', 'parcel'), status: 'delivered', reason: null }],
    messages,
    stateValue: 1,
    runs: [{ id: 'run', workflow: 'job', status: 'succeeded', error: null, token: 'job', output: '"job"' }],
    callSteps: ['before', 'after'].map((step, index) => ({ runId: 'run', step, answer: index + 1 })),
    tallies: [{ what: 'credits', counted: 3, actual: 3 }],
    alarms: [],
    alertIds: [],
    auditIds: [],
    culprits: [],
    leftovers: [],
    damage: [],
  };
  return { ledger, snapshot };
}

type Spoil = (ledger: any, store: any) => unknown;

function violationsAfter(spoil: Spoil) {
  const { ledger, snapshot } = soundSoak();
  spoil(ledger, snapshot);
  return check(ledger, snapshot).map(({ kind, detail }) => `${kind}: ${detail}`);
}

const loseReply = (ledger: any, changes: object = {}) =>
  Object.assign(ledger.polls[0], { messages: undefined }, changes);

describe('the checker', () => {
  it.each<[string, Spoil]>([
    ['a sound soak', () => {}],
    ['a message in a reply that was lost', (ledger) => loseReply(ledger)],
    [
      'a request with no answer that took effect',
      (ledger) => Object.assign(ledger.scans[0], { outcome: 'unknown', id: undefined }),
    ],
    ['one that did not', (ledger) => ledger.runs.push({ token: 'other', outcome: 'unknown' })],
    [
      'a default download that a kill broke off',
      (ledger) => ledger.downloads.splice(0, 1, { id: 't1', keepsFile: false }),
    ],
  ])('accepts %s', (_name, spoil) => {
    expect(violationsAfter(spoil)).toEqual([]);
  });

  it.each<[string, Spoil]>([
    ['lost: the scan of good is missing', (_, store) => store.scans.shift()],
    ['duplicated: the scan of good is there 2 times', (_, store) => store.scans.push(store.scans[0])],
    ['stored though refused: the scan of good', (ledger) => (ledger.scans[0].outcome = 'refused')],
    ['changed: the scan of good was acknowledged as s1', (_, store) => (store.scans[0].id = 'other')],
    ['changed: good was scanned with another hash', (_, store) => (store.scans[0].sha256 = 'other')],
    ['changed: good was answered Clean', (_, store) => (store.scans[0].threatLevel = 'Informational')],
    [
      'wrong verdict: parcel is Error',
      (_, store) => Object.assign(store.scans[1], { threatLevel: 'Error', gap: 'it died' }),
    ],
    ['wrong verdict: good is Clean', (ledger) => (ledger.scans[0].isMalicious = true)],
    [
      'wrong verdict: good is Clean',
      (ledger, store) =>
        ledger.syslog.push({ event: 'scan.block', id: 's1' }) && Object.assign(store.scans[0], { action: 'Block' }),
    ],
    ['wrong verdict: a file is remembered', (_, store) => store.culprits.push('an engine crashed')],
    ['duplicated: the webhook of the scan s1', (ledger) => ledger.webhooks.push('s1')],
    ['lost: the transfer of parcel is missing', (_, store) => store.transfers.pop()],
    ['lost: the transfer of parcel never arrived', (ledger) => delete ledger.downloads[0].sha256],
    ['changed: the transfer of parcel has other bytes', (ledger) => (ledger.downloads[0].sha256 = 'other')],
    ['wrong verdict: the transfer of parcel is held', (_, store) => (store.transfers[0].status = 'held')],
    ['lost: the message {"n":3} is missing', (ledger) => ledger.messages.push({ id: 'm9', data: '{"n":3}', outcome })],
    ['changed: the message {"n":3} is stored with other data', (ledger) => (ledger.messages[0].data = '{"n":3}')],
    ['duplicated: the message {"n":1} was handed over 2 times', (ledger) => ledger.polls.push(ledger.polls[0])],
    ['lost: the message {"n":1} never reached plain', (ledger) => ledger.polls.shift()],
    ['lost: the message {"n":1} never reached plain', (ledger) => loseReply(ledger, { askedAt: 1, endedAt: 2 })],
    ['lost: the message {"n":1} never reached plain', (ledger) => loseReply(ledger, { askedAt: 50, endedAt: 51 })],
    [
      'lost: the message {"n":1} never reached plain',
      (ledger) => loseReply(ledger, { limit: 1 }) && ledger.polls.splice(1, 1),
    ],
    ['lost: the message {"ranAs":"run"} never reached careful', (ledger) => delete ledger.polls[3].messages],
    [
      'changed: the message {"token":"event"} reached careful with an id',
      (ledger) => (ledger.polls[3].messages[0].id = 'other'),
    ],
    ['duplicated: the message {"token":"event"} came again after its ack', (ledger) => (ledger.settledAt.m3 = 25)],
    ['lost: the state was 0, not 1', (_, store) => (store.stateValue = 0)],
    ['lost: the state was null, not 0', (ledger) => (ledger.states[1].before = null)],
    ['lost: the run of other is missing', (ledger) => ledger.runs.push({ id: 'r2', token: 'other', outcome })],
    ['lost: the run for the event event is missing', (_, store) => (store.messages[2].tags = '["job"]')],
    ['lost: the run r2 made a call, and is missing', (ledger) => ledger.calls.push({ runId: 'r2', step: 'before' })],
    ['failed: the run run is running', (_, store) => (store.runs[0].status = 'running')],
    ['changed: the run run gave null', (_, store) => (store.runs[0].output = null)],
    ['duplicated: the scan by the run run', (_, store) => store.scans.push(store.scans[2])],
    ['duplicated: the message from the run run', (_, store) => store.messages.push(store.messages[3])],
    ['duplicated: the call "before" of the run run was made again', (ledger) => ledger.calls.push(ledger.calls[0])],
    ['duplicated: the call "after" of the run run was made again', (ledger) => ledger.calls.push(ledger.calls[2])],
    [
      'changed: the call "before" of the run run was repeated with another',
      (ledger) => (ledger.calls[0].idempotencyKey = 'other'),
    ],
    ['lost: the call "after" of the run run has an output that', (ledger) => ledger.calls.pop()],
    ['miscounted: credits: 4, for 3 records', (_, store) => store.tallies[0].counted++],
    ['surprise: GET /api/runs answered 500', (ledger) => ledger.surprises.push('GET /api/runs answered 500')],
  ])('reports "%s"', (expected, spoil) => {
    expect(violationsAfter(spoil)).toEqual([expect.stringContaining(expected)]);
  });

  it('finds a loss, unfinished work, stray files and damage in a real data directory', async () => {
    const { admin, appliance, dataDir, stop } = await testServer({ engines: [] });
    const device = await newDevice(admin, 'sender');
    const ledger = new Ledger();
    for (const data of ['1', '2'])
      ledger.messages.push({ outcome, data, id: (await device.message(publish(Number(data)))).body.content });
    for (const id of snapshotOf(dataDir).auditIds) ledger.syslog.push({ event: 'audit.create', id, time: '' });
    expect(check(ledger, snapshotOf(dataDir))).toEqual([]);

    appliance.store.db.unsafeMode().exec(`
      DELETE FROM messages WHERE data = '2';
      INSERT INTO outbox VALUES (NULL, 'nobody', 'account', 'topic', '{}', 0);
      PRAGMA writable_schema = ON;
      UPDATE sqlite_schema SET sql = 'CREATE INDEX messages_by_source ON messages (data)' WHERE name = 'messages_by_source'`);
    await stop();
    writeFiles(dataDir, { 'spool/half': 'x', 'files/orphan': 'x' });
    expect(
      check(ledger, snapshotOf(dataDir))
        .map(({ kind, detail }) => `${kind}: ${detail}`)
        .sort(),
    ).toEqual([
      'damaged: row 1 missing from index messages_by_source',
      'left over: 1 events',
      'left over: the file files/orphan',
      'left over: the file spool/half',
      'lost: the message 2 is missing',
      'miscounted: messages in the usage: 2, for 1 records',
    ]);
  });
});

describe('memory', () => {
  const samples = (mbAt: (minute: number) => number) =>
    Array.from({ length: 600 }, (_, index) => mbAt(index / 30) + (index % 7) * 5);

  it('levels off when it only warms up and collects garbage', () => {
    expect(trendOf(samples((minute) => 100 + 10 * Math.min(minute, 8))).levelsOff).toBe(true);
  });

  it('does not when it gains two megabytes a minute', () => {
    expect(trendOf(samples((minute) => 150 + 2 * minute)).levelsOff).toBe(false);
  });
});
