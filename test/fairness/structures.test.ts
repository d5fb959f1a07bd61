import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FairQueue } from '../../src/base/fairness/fair-queue.js';
import { FairRunner } from '../../src/base/fairness/fair-runner.js';
import { Holdings } from '../../src/base/fairness/holdings.js';
import type { Owner } from '../../src/base/fairness/owner.js';
import { Pacer } from '../../src/base/fairness/pacer.js';

const MAX_COST = 100;
const owners = fc.record({ account: fc.constantFrom('a', 'b', 'c'), key: fc.constantFrom('1', '2', '3') });
const costs = fc.integer({ min: 1, max: MAX_COST });
const nameOf = ({ account, key }: Owner) => `${account}${key}`;

it("gives every item once, and each key's in order, whatever is charged or passed over", () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('push', 'push', 'take', 'skip', 'charge'), owners, fc.integer()));
  fc.assert(
    fc.property(steps, (steps) => {
      const queue = new FairQueue<{ owner: Owner }>();
      const waiting: { owner: Owner }[] = [];
      const take = (accepts = (_item: { owner: Owner }) => true) => {
        const item = queue.take(accepts);
        if (!item) return expect(waiting.filter(accepts)).toEqual([]);
        const first = waiting.findIndex(({ owner }) => nameOf(owner) === nameOf(item.owner));
        expect(waiting.splice(first, 1)[0]).toBe(item);
        expect(accepts(item)).toBe(true);
      };
      for (const [step, owner, cost] of steps) {
        if (step === 'push') queue.push(waiting[waiting.push({ owner }) - 1]!);
        else if (step === 'charge') queue.charge(owner, cost);
        else take((item) => step === 'take' || item.owner.account !== owner.account);
        expect(queue.size).toBe(waiting.length);
      }
      while (waiting.length > 0) take();
      expect(queue.take()).toBeUndefined();
    }),
  );
});

it('keeps waiting accounts, and the keys of each, within one item of each other', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(owners, costs), { size: 'medium' }), (items) => {
      const queue = new FairQueue<{ owner: Owner; cost: number }>();
      const [left, served] = [new Holdings(), new Holdings()];
      for (const [owner, cost] of items) {
        queue.push({ owner, cost });
        left.add(owner, 1);
      }
      for (let item = queue.take(); item; item = queue.take()) {
        const { owner, cost } = item;
        const others = items.map(([other]) => other).filter((other) => left.ofKey(other) > 0);
        const siblings = others.filter(({ account }) => account === owner.account);
        expect(served.ofAccount(owner)).toBe(Math.min(...others.map((other) => served.ofAccount(other))));
        expect(served.ofKey(owner)).toBe(Math.min(...siblings.map((other) => served.ofKey(other))));
        queue.charge(owner, cost);
        served.add(owner, cost);
        left.add(owner, -1);
      }
    }),
  );
});

it('lets a newcomer go next, but not make up for the time that it idled', () => {
  const queue = new FairQueue<{ owner: Owner }>();
  const serve = () => {
    const { owner } = queue.take()!;
    queue.charge(owner, 10);
    return owner.account;
  };
  for (const account of 'a'.repeat(50)) queue.push({ owner: { account } });
  Array.from({ length: 40 }, serve);
  for (const account of 'bbbb') queue.push({ owner: { account } });
  expect(Array.from({ length: 6 }, serve).join('')).toBe('bababa');
});

it('refuses nobody below the limit, bounds the total, and keeps room beside one account', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 12 }), fc.array(owners, { size: 'medium' }), (limit, requests) => {
      const [all, ofA] = [new Holdings(), new Holdings()];
      for (const owner of requests) {
        if (all.hasRoom(owner, limit)) all.add(owner, 1);
        else expect(all.total).toBeGreaterThanOrEqual(limit);
        if (ofA.hasRoom({ ...owner, account: 'a' }, limit)) ofA.add({ ...owner, account: 'a' }, 1);
        expect(all.ofKey(owner)).toBeLessThanOrEqual(limit);
      }
      expect(all.total).toBeLessThanOrEqual(2 * limit);
      if (limit > 1) expect(ofA.hasRoom({ account: 'b' }, limit)).toBe(true);
    }),
  );
});

it('runs a task beyond the concurrency only for an account that has none, and survives a failure', async () => {
  const runner = new FairRunner(2, 1);
  const running = new Map<string, (error: Error) => void>();
  const run = (name: string) =>
    runner.run({ account: name[0]! }, () => new Promise((_, fail) => running.set(name, fail))).catch(() => name);
  const results = ['a1', 'a2', 'a3', 'b1', 'b2', 'c1'].map(run);
  expect([...running.keys()]).toEqual(['a1', 'a2', 'b1']);
  running.get('b1')!(new Error());
  expect(await results[3]).toBe('b1');
  await nextTurn();
  expect([...running.keys()].slice(3)).toEqual(['c1']);
});

it('gives work that is too much for a turn one of its own, and lets small work in between', async () => {
  const pacer = new Pacer(() => 10);
  const order: string[] = [];
  const spend = async (account: string, cost: number) => {
    await pacer.spend({ account }, cost);
    order.push(account);
  };
  const all = Promise.all([spend('a', 50), spend('a', 50), spend('a', 50), spend('b', 1), spend('b', 1)]);
  for (let turn = 0; turn < 3; turn++) await nextTurn().then(() => order.push('|'));
  await all;
  expect(order.join('').replace(/\|+/g, '|')).toMatch(/^a\|?a\|bb\|a/);
});
