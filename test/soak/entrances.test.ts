import { expect, it } from 'vitest';
import { checkDrops, checkPassages, checkSyslog } from '../../soak/checks/entrances.js';
import { checkAlarms, checkCommands, checkForwarding } from '../../soak/checks/plant.js';

const CHECKS = [checkPassages, checkDrops, checkSyslog, checkForwarding, checkAlarms, checkCommands];
const ORIGINS = ['icap', 'clamd', 'litellm', 'hook', 'mcp'];

/** The first passage and scan are harmless content at `origin`, and the second ones harmful. */
function soundSoak(origin: string) {
  const content = (name: string) => ({ name, sha256: `hash of ${name}`, isMalicious: name.startsWith('bad') });
  const scan = (name: string, action: string) => ({ ...content(name), id: name, origin, action, gap: null });
  const temps = [70, 85, 90, 70, 85];
  const ledger = {
    passages: [
      { ...content('good'), origin, answer: 'passed' },
      { ...content('bad'), origin, answer: 'stopped' },
    ],
    drops: [content('good.txt'), content('bad.txt')],
    dropFolder: { waiting: [], delivered: [content('good.txt')], reported: ['good.txt', 'bad.txt'] },
    downloads: [{ ...content('bad.txt'), id: 'held' }],
    syslog: ['bad', 'bad.txt', 'alert', 'entry'].map((id) => ({ event: 'scan.block', id, time: 'noon' })),
    forwarded: temps.map((_, index) => ({ token: `r${index}`, idempotencyKey: `k${index}` })),
  };
  const store = {
    scans: [scan('good', 'Allow'), scan('bad', 'Block'), scan('good.txt', 'Allow'), scan('bad.txt', 'Block')],
    transfers: [{ ...content('bad.txt'), id: 'held' }],
    alertIds: ['alert'],
    auditIds: ['entry'],
    messages: [
      { dest: 'valve', tags: '[]', data: '{"token":"open"}', answer: '{"done":"open"}' },
      ...temps.map((temp, index) => ({ tags: '["forward"]', data: JSON.stringify({ token: `r${index}`, temp }) })),
    ],
    alarms: [
      { id: 'a1', clearedAt: 1 },
      { id: 'a2', clearedAt: null },
    ],
    runs: [{ token: 'a1' }, { token: 'a2' }],
  };
  return { ledger, store };
}

type Spoil = (ledger: any, store: any) => unknown;

function violationsAfter(spoil: Spoil, origin = 'icap') {
  const { ledger, store } = soundSoak(origin);
  spoil(ledger, store);
  return CHECKS.flatMap((check) => [...check(ledger as any, store as any)]).map((it) => `${it.kind}: ${it.detail}`);
}

const scanTwice: Spoil = (_, store) => store.scans.push(store.scans[0]);

it.each<[string, Spoil, string?]>([
  ['a sound soak', () => {}],
  ['a scan whose answer was lost', (ledger) => (ledger.passages[1].answer = 'unknown')],
  ['a guard that asked again', scanTwice, 'hook'],
  ['a repeated syslog event', (ledger) => ledger.syslog.push(ledger.syslog[0])],
  ['a reading that was forwarded again at once', (ledger) => ledger.forwarded.unshift(ledger.forwarded[0])],
])('accepts %s', (_name, spoil, origin) => {
  expect(violationsAfter(spoil, origin)).toEqual([]);
});

it.each(ORIGINS)('reports a wrong Allow at %s', (origin) => {
  expect(violationsAfter((ledger) => (ledger.passages[1].answer = 'passed'), origin)).toEqual([
    `wrong verdict: bad at ${origin} was allowed`,
  ]);
  expect(violationsAfter((_, store) => store.scans.shift(), origin)).toEqual([
    `wrong verdict: good at ${origin} passed with no scan that allows it`,
  ]);
});

it.each<[string, Spoil]>([
  ['lost: the scan that stopped bad at icap is missing', (_, store) => (store.scans[1].origin = 'api')],
  ['duplicated: the scan of good at icap', scanTwice],
  ['stored though refused: the scan of bad at icap', (ledger) => (ledger.passages[1].answer = 'refused')],
  ['wrong verdict: good is', (_, store) => (store.scans[0].gap = 'an engine failed')],
  ['failed: nothing passed icap', (ledger) => ledger.passages.shift()],
  ['lost: the dropped file good.txt is missing', (ledger) => ledger.dropFolder.delivered.pop()],
  ['lost: the dropped file bad.txt is missing', (_, store) => store.transfers.pop()],
  ['lost: the report on the dropped file bad.txt', (ledger) => ledger.dropFolder.reported.pop()],
  ['duplicated: the scan of the dropped file good.txt', (_, store) => store.scans.push(store.scans[2])],
  ['duplicated: out/good (2).txt', (ledger) => ledger.dropFolder.delivered.push({ name: 'good (2).txt' })],
  ['changed: the dropped file good.txt has other bytes', (ledger) => (ledger.dropFolder.delivered[0].sha256 = '')],
  ['changed: the dropped file bad.txt has other bytes', (ledger) => ledger.downloads.pop()],
  [
    'wrong verdict: the dropped file bad.txt went the wrong way',
    (ledger, store) => ledger.dropFolder.delivered.push(store.transfers.pop()),
  ],
  ['left over: the file in/late.txt', (ledger) => ledger.dropFolder.waiting.push('late.txt')],
  ['lost: the syslog event bad never arrived', (ledger) => ledger.syslog.shift()],
  ['lost: the syslog event entry never arrived', (ledger) => ledger.syslog.pop()],
  ['lost: the syslog event alert has no record', (_, store) => store.alertIds.pop()],
  ['changed: the syslog event bad came with', (ledger) => ledger.syslog.push({ ...ledger.syslog[0], time: 'dusk' })],
  ['lost: r0 was never forwarded', (ledger) => ledger.forwarded.shift()],
  ['changed: r4 was forwarded out of turn', (ledger) => ledger.forwarded.reverse()],
  ['changed: r0 was forwarded out of turn', (ledger) => ledger.forwarded.push(ledger.forwarded[0])],
  ['duplicated: r0 was forwarded under two', (ledger) => ledger.forwarded.unshift({ token: 'r0' })],
  ['lost: 1 alarms for 2 breaches', (_, store) => store.alarms.shift()],
  ['duplicated: 3 alarms for 2 breaches', (_, store) => store.alarms.unshift(store.alarms[0])],
  ['changed: the alarm a1 is still raised', (_, store) => (store.alarms[0].clearedAt = null)],
  ['changed: the alarm a2 is cleared', (_, store) => (store.alarms[1].clearedAt = 2)],
  ['duplicated: the run for the alarm a1', (_, store) => store.runs.push({ token: 'a1' })],
  ['lost: the answer to open is missing', (_, store) => (store.messages[0].answer = null)],
  ['changed: open has the answer', (_, store) => (store.messages[0].answer = '{"done":"shut"}')],
])('reports "%s"', (expected, spoil) => {
  expect(violationsAfter(spoil)).toEqual([expect.stringContaining(expected)]);
});
