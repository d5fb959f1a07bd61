import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { builtPath } from '../../src/base/package.js';
import { commandIn, rule } from '../support/content.js';
import { newDevice, publish } from '../support/fleet.js';
import { serverProcess, testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

it('backs up a busy server with all that it had acknowledged, and every file that a row needs', async () => {
  const { admin, dataDir } = await serverProcess();
  const device = await newDevice(admin, 'a');
  // More pages than one step copies, so that commits fall between the steps.
  const ballast = new Database(join(dataDir, 'sallyport.db'));
  ballast.exec('CREATE TABLE ballast AS SELECT zeroblob(50000000)').close();
  let published = 0;
  let isBusy = true;
  const jobs = [
    async () => {
      expect((await device.message(publish(published))).status).toBeLessThan(300);
      published++;
    },
    async () => admin.finished((await admin.scan(randomBytes(1000), { query: 'defer=true' })).body.scanId),
    async () => {
      const { body } = await device.upload('/api/entities/files', randomBytes(1000), { fields: { dest: 'a' } });
      expect((await admin.delete(`/api/files/${body.transfer_id}?reason=test`)).status).toBe(204);
    },
  ];
  await Promise.all(jobs.map((job) => job()));
  const load = Promise.all(
    jobs.map(async (job) => {
      while (isBusy) await job();
    }),
  );
  try {
    for (let round = 0; round < 2; round++) {
      const file = join(temporaryFolder(), 'backup');
      const target = temporaryFolder();
      const acknowledged = published;
      expect(await commandIn(dataDir)('backup', '--unencrypted', file)).toMatchObject({ code: 0, stderr: '' });
      expect((await commandIn(target)('restore', file)).code).toBe(0);
      const copy = new Database(join(target, 'sallyport.db'));
      const column = (sql: string) => copy.prepare(sql).pluck().all();
      expect(column('PRAGMA integrity_check')).toEqual(['ok']);
      expect(column('SELECT count(*) FROM messages')[0]).toBeGreaterThanOrEqual(acknowledged);
      const needed = column(`SELECT 'pending/' || id FROM pending_scans UNION
                             SELECT 'files/' || id FROM files WHERE status != 'deleted' ORDER BY 1`);
      const found = readdirSync(target, { recursive: true }).filter((name) => name.includes('/'));
      expect(found.sort()).toEqual(needed);
      copy.close();
    }
  } finally {
    isBusy = false;
    await load;
  }
});

it('leaves nothing behind when the disk has no room', async () => {
  const { dataDir, stop } = await testServer({ engines: [] });
  await stop();
  const folder = temporaryFolder();
  const file = join(folder, 'backup');
  writeFiles(dataDir, { 'plugins/model.bin': randomBytes(4_000_000) });
  const cramped = (bytes: number, ...args: string[]) =>
    spawnSync('prlimit', [`--fsize=${bytes}`, process.execPath, builtPath('cli/main.js'), ...args], {
      encoding: 'utf8',
    });
  const full = { status: 2, stderr: expect.stringMatching(/disk.* is full/) };
  expect(cramped(2_000_000, 'backup', '--unencrypted', file, '--data-dir', dataDir)).toMatchObject(full);
  expect(readdirSync(folder)).toEqual([]);

  await commandIn(dataDir)('backup', '--unencrypted', file);
  expect(execFileSync('tar', ['-xzOf', file, 'data/encryption.key'])).toEqual(
    readFileSync(join(dataDir, 'encryption.key')),
  );
  const target = temporaryFolder({ 'sallyport.db': 'old' });
  expect(cramped(2_000_000, 'restore', '--replace', file, '--data-dir', target)).toMatchObject(full);
  expect([readdirSync(target), readFileSync(join(target, 'sallyport.db'), 'utf8')]).toEqual([['sallyport.db'], 'old']);
});

it("signs with openssl's keys, and openssl checks a bundle as the manual says", async () => {
  const cwd = temporaryFolder({ 'a.yar': rule('a') });
  const shell = (script: string) => execFileSync('bash', ['-ec', script], { cwd, encoding: 'utf8' });
  const run = commandIn(join(cwd, 'data'));
  shell(
    'openssl genpkey -algorithm ed25519 -out updates.key; openssl pkey -in updates.key -pubout -out updates.key.pub',
  );
  await run(
    'content',
    'bundle',
    '--key',
    join(cwd, 'updates.key'),
    '-o',
    join(cwd, 'update.bundle'),
    join(cwd, 'a.yar'),
  );
  const [recipe] = /^head -n 2 update.bundle[^#]*/m.exec(readFileSync('docs/content.md', 'utf8'))!;
  const { payload } = JSON.parse(readFileSync(join(cwd, 'update.bundle'), 'latin1').split('\n')[1]!);
  expect(shell(recipe)).toMatch(new RegExp(`Signature Verified.*\n${payload.sha256}`));

  const { stdout } = await run('content', 'keygen', join(cwd, 'ours'));
  expect(stdout).toContain(shell('openssl pkey -in ours -pubout -outform DER | sha256sum').slice(0, 64));
});
