import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { unavailable } from '../../src/base/errors.js';
import { RequestPacer } from '../../src/server/request-pacer.js';

it("delays the refusals of an account that keeps trying, and not another's", async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(1e6);
  const pacer = new RequestPacer();
  const order: string[] = [];
  const refuse = (id: string) =>
    pacer.refuse({ account: { id } } as never, unavailable('busy', '')).then(() => order.push(id));
  await Promise.all(Array.from({ length: 1000 }, () => refuse('a')));
  await nextTurn();
  await Promise.all([refuse('a'), refuse('b')]).finally(() => clock.mockRestore());
  expect(order.slice(-2)).toEqual(['b', 'a']);
});
