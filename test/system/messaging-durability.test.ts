import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { KB, MB } from '../../src/base/units.js';
import { databasePath, Store } from '../../src/store/store.js';
import { Client, eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { dataOf, newDevice, publish, transfer, verdictOf } from '../support/fleet.js';
import { serverProcess } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const POLL = '/api/entities/check_messages?limit=';

async function drain(device: Client) {
  const all: unknown[] = [];
  for (;;) {
    const { messages } = (await device.get(`${POLL}1000`)).body;
    if (!messages) return all;
    all.push(...dataOf(messages));
  }
}

it('keeps what it acknowledged, and repeats no delivery, through kill -9', async () => {
  let server = await serverProcess();
  const keys = { a: (await newDevice(server.admin, 'a')).key, b: (await newDevice(server.admin, 'b')).key };
  const acknowledged: number[] = [];
  const delivered: unknown[] = [];
  let next = 0;
  const rounds = 3;
  for (let round = 1; round <= rounds; round++) {
    const [a, b] = [new Client(server.url, keys.a), new Client(server.url, keys.b)];
    const send = async () => {
      for (;;) {
        const n = next++;
        if ((await a.post('/api/entities/message', publish(n, { dest: 'b' }))).status === 200) acknowledged.push(n);
      }
    };
    const sending = Promise.allSettled(Array.from({ length: 16 }, send));
    await eventually(() => acknowledged.length > round * 200);
    delivered.push(...dataOf((await b.get(`${POLL}50`)).body.messages));
    await server.kill();
    await sending;
    server = await serverProcess({ dataDir: server.dataDir });
  }
  delivered.push(...(await drain(new Client(server.url, keys.b))));
  expect(delivered).toEqual(expect.arrayContaining(acknowledged));
  expect(new Set(delivered).size).toBe(delivered.length);
  expect((await server.admin.get('/api/account/data-usage')).body.messages).toBe(delivered.length);
});

it('scans after a restart the files that it had accepted', async () => {
  const first = await serverProcess();
  const { key } = await newDevice(first.admin, 'a');
  const upload = (content: string | Buffer) =>
    first.admin.as(key).upload('/api/entities/files', content, { fields: { dest: 'a' } });
  const [good, bad] = (await Promise.all([upload('hello'), upload(EICAR)])).map(({ body }) => body.transfer_id);
  await first.kill();
  const device = (await serverProcess({ dataDir: first.dataDir })).admin.as(key);
  expect([(await verdictOf(device, good)).status, (await verdictOf(device, bad)).status]).toEqual([
    'available',
    'held',
  ]);
  expect((await device.get(`/api/entities/files/download/${good}`)).text).toBe('hello');
});

it('refuses clearly while it cannot write, and resumes when it can', async () => {
  const server = await serverProcess();
  const device = await newDevice(server.admin, 'a');
  const limitFiles = (bytes: number | string) =>
    execFileSync('prlimit', [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);
  const send = (n: number) => device.message(publish([n, 'x'.repeat(50 * KB)], { dest: 'a' }));
  limitFiles(2 * MB);
  let stored = 0;
  let answer = await send(stored);
  while (answer.status === 200 && stored < 1000) answer = await send(++stored);
  const file = await device.upload('/api/entities/files', randomBytes(3 * MB), { fields: { dest: 'a' } });
  for (const { status, body, headers } of [answer, file]) {
    expect([status, body.reason, headers.has('retry-after')]).toEqual([503, expect.stringContaining('disk'), true]);
  }
  expect((await server.admin.get('/api/entities/messages?limit=1')).body.messages[0].data[0]).toBe(stored - 1);
  expect(readdirSync(join(server.dataDir, 'spool'))).toEqual([]);

  limitFiles('unlimited');
  expect((await send(stored)).status).toBe(200);
  expect((await drain(device)).map((data: any) => data[0])).toEqual([...Array(stored + 1).keys()]);
  expect((await transfer(device, 'hello', { dest: 'a' })).status).toBe('available');
});

it('keeps the log bounded while reads never pause', async () => {
  const dataDir = temporaryFolder();
  const store = new Store(dataDir, [{ area: 'test', migrations: ['CREATE TABLE rows (content BLOB)'] }]);
  const slowRead = `WITH RECURSIVE n (i) AS (SELECT count(*) FROM rows UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
                    SELECT count(*) FROM n`;
  let isWriting = true;
  const read = async () => {
    while (isWriting) await store.read(slowRead);
  };
  await store.read(slowRead);
  const reading = Promise.all([read(), read()]);
  let largest = 0;
  for (let written = 0; written < 300 * MB; written += 256 * KB) {
    await store.write(() => store.run('INSERT INTO rows VALUES (zeroblob(?))', 256 * KB));
    largest = Math.max(largest, statSync(`${databasePath(dataDir)}-wal`).size);
  }
  isWriting = false;
  await reading;
  await store.close();
  expect(largest).toBeLessThan(100 * MB);
});
