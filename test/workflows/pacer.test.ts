import { expect, it } from 'vitest';
import { STEP_UNITS, StepPacer } from '../../src/workflows/engine/pacer.js';

it("lets an account's step pass the thousands that another has waiting", async () => {
  const pacer = new StepPacer();
  const order: string[] = [];
  const step = async (accountId: string) => {
    const waiting = pacer.spend(accountId, STEP_UNITS);
    await waiting;
    if (waiting) order.push(accountId);
  };
  await Promise.all([...Array.from({ length: 5000 }, () => step('busy')), step('quiet')]);
  expect(order.length).toBeGreaterThan(4000);
  expect(order.indexOf('quiet')).toBe(1);
});
