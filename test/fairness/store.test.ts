import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Store } from '../../src/store/store.js';
import { eventually } from '../support/client.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const [A, B] = [{ account: 'a' }, { account: 'b' }];

function openStore() {
  const store = new Store(temporaryFolder(), [{ area: 'notes', migrations: ['CREATE TABLE notes (text TEXT)'] }]);
  atEnd(() => store.close());
  return store;
}

const block = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

it("commits another account's write before the rest of a backlog, and closes only after all of it", async () => {
  const store = openStore();
  let applied = 0;
  const backlog = Array.from({ length: 20 }, () => store.write(() => block(15) && ++applied, A));
  expect(await store.write(() => {}, B).then(() => applied)).toBeLessThan(10);
  expect(await store.write(() => applied)).toBeLessThan(10);
  await store.close();
  expect(await Promise.all(backlog)).toEqual(Array.from({ length: 20 }, (_, n) => n + 1));
});

it("reads for one account while another's read holds a thread, and for a second key before the first's backlog", async () => {
  const store = openStore();
  const folder = temporaryFolder({
    'hold.mjs': `import { existsSync, writeFileSync } from 'node:fs';
      import { setTimeout as sleep } from 'node:timers/promises';
      export default async (path) => { writeFileSync(path + '.entered', ''); while (!existsSync(path)) await sleep(10); };`,
  });
  const latch = join(folder, 'latch');
  const order: string[] = [];
  const read = (account: string, key: string) =>
    store.readingFor({ account, key }, async () => {
      await Promise.resolve();
      await store.read('SELECT 1');
      order.push(account + key);
    });
  const held = store.readingFor({ ...A, key: '1' }, () => store.readWith(join(folder, 'hold.mjs'), 'default', latch));
  await eventually(() => existsSync(`${latch}.entered`));
  const backlog = [read('a', '1'), read('a', '1'), read('a', '1'), read('a', '2')];
  await read('b', '1');
  const folded = store.checkpoint().then(() => order.push('checkpoint'));
  writeFileSync(latch, '');
  await Promise.all([held, folded, ...backlog]);
  expect(order).toEqual(['b1', 'checkpoint', 'a2', 'a1', 'a1', 'a1']);
});
