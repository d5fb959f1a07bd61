import { expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { latch, puppetDataDir } from '../support/puppet.js';
import { testServer } from '../support/server.js';

const levelOf = ({ body }: { body: any }) => body.safetyScore.threatLevel;
const large = (text: string) => text.padEnd(MB + 1);
const serve = (settings: object) => testServer({ dataDir: puppetDataDir(), engines: [], settings });

it('gives large scans every thread, and answers a small one while they hold them', async () => {
  const { admin } = await serve({ threads: 2, reservedThreads: 1 });
  const held = latch();
  const backlog = Array.from({ length: 9 }, () => admin.scan(large(held.text)));
  await held.entered(2);
  const small = await Promise.all(Array.from({ length: 10 }, (_, n) => admin.scan(`small ${n}`)));
  expect(new Set(small.map(levelOf))).toEqual(new Set(['Clean']));
  expect(held.entries()).toBe(2);
  held.open();
  expect(new Set((await Promise.all(backlog)).map(levelOf))).toEqual(new Set(['Clean']));
});

it('treats a small scan that takes long as a large one', async () => {
  const { admin } = await serve({ threads: 1, reservedThreads: 1 });
  const held = latch();
  const slow = admin.scan(held.text);
  await held.entered();
  expect(levelOf(await admin.scan('quick'))).toBe('Clean');
  held.open();
  expect(levelOf(await slow)).toBe('Clean');
});

it('uses every reserved thread, also when they outnumber the others', async () => {
  const { admin } = await serve({ threads: 1, reservedThreads: 3 });
  const held = latch();
  const slow = Array.from({ length: 3 }, () => admin.scan(held.text));
  await held.entered(3);
  expect(levelOf(await admin.scan('quick'))).toBe('Clean');
  held.open();
  expect(new Set((await Promise.all(slow)).map(levelOf))).toEqual(new Set(['Clean']));
});

it('blames only the scan that crashes the reserved thread, and gives each of the others its own report', async () => {
  const { admin, appliance } = await serve({ threads: 1, reservedThreads: 1 });
  const held = latch();
  const backlog = [1, 2].map((extra) => admin.scan(large(held.text) + ' '.repeat(extra)));
  await held.entered();
  const crash = admin.scan('!abort');
  const small = [1, 2, 3, 4, 5].map((size) => admin.scan('x'.repeat(size)));
  await expect.poll(() => appliance.pool.hostsLost, { timeout: 60_000 }).toBe(1);
  const reload = appliance.pool.reload();
  held.open();
  const others = await Promise.all([...small, ...backlog]);
  expect(others.map(({ body }) => body.size)).toEqual([1, 2, 3, 4, 5, MB + 2, MB + 3]);
  expect(new Set(others.map(levelOf))).toEqual(new Set(['Clean']));
  expect((await crash).text).toMatch(/puppet.*SIGABRT/);
  await reload;
});

it('lets a large scan pass small ones that wait', async () => {
  const { admin, appliance } = await serve({ threads: 1 });
  const [first, later] = [latch(), latch()];
  const small = [admin.scan(first.text)];
  await first.entered();
  small.push(...Array.from({ length: 8 }, () => admin.scan(later.text)));
  const passing = admin.scan(large('ordinary'));
  await expect.poll(() => appliance.pool.load, { timeout: 60_000 }).toBe(10);
  first.open();
  expect(levelOf(await passing)).toBe('Clean');
  later.open();
  expect(new Set((await Promise.all(small)).map(levelOf))).toEqual(new Set(['Clean']));
});

it('answers the scans before and after a slow one', async () => {
  const { admin, appliance } = await serve({ threads: 2, reservedThreads: 0 });
  const [first, second, slow] = [latch(), latch(), latch()];
  const holding = [admin.scan(first.text), admin.scan(second.text)];
  await Promise.all([first.entered(), second.entered()]);
  const queued = [];
  for (const text of ['a', 'bb', slow.text, 'dddd']) {
    queued.push(admin.scan(text));
    await expect.poll(() => appliance.pool.load, { timeout: 60_000 }).toBe(2 + queued.length);
  }
  first.open();
  expect([(await queued[0]).body.size, (await queued[1]).body.size]).toEqual([1, 2]);
  second.open();
  expect((await queued[3]).body.size).toBe(4);
  slow.open();
  expect(new Set((await Promise.all([...holding, ...queued])).map(levelOf))).toEqual(new Set(['Clean']));
  expect(slow.entries()).toBe(1);
});
