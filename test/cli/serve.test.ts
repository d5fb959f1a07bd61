import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { builtPath } from '../../src/base/package.js';
import { Client, eventually } from '../support/client.js';
import { receiver } from '../support/receiver.js';
import { ADMIN_KEY, enginesOtherThan, runCommand, serverProcess, spawnCommand } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

async function serve(dataDir: string) {
  const started = spawnCommand([
    'serve',
    '--port',
    '0',
    '--threads',
    '1',
    '--data-dir',
    dataDir,
    '--disabled-engines',
    enginesOtherThan().join(),
  ]);
  await eventually(() => started.output.stdout.includes('curl'));
  return { ...started, url: /listening on (\S+)/.exec(started.output.stdout)![1]! };
}

it('prints the first key once, even after a start that failed, and can replace it', async () => {
  // Deeper than a socket's path may be long.
  const dataDir = join(temporaryFolder(), 'deep'.repeat(30));
  const busy = await runCommand(['serve', '--data-dir', dataDir, '--port', String((await receiver()).port)]);
  expect(busy).toMatchObject({ code: 2, stderr: expect.stringContaining('is in use') });

  const first = await serve(dataDir);
  const key = /Admin key: +(\S+)/.exec(first.output.stdout)![1]!;
  expect(first.output.stdout).toContain(`curl -H "Authorization: Bearer ${key}"`);
  const client = new Client(first.url, key);
  expect((await client.get('/api/account')).body).toMatchObject({
    operator: true,
    role: 'admin',
    plan: { name: 'appliance' },
  });
  await eventually(async () => (await client.get('/readyz')).status === 200);
  expect(readdirSync(dataDir).filter((name) => statSync(join(dataDir, name)).mode & 0o077)).toEqual([]);
  expect(await runCommand(['serve', '--data-dir', dataDir, '--port', '0'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another Sallyport server'),
  });

  const whileServing = (await runCommand(['reset-key', '--data-dir', dataDir])).stdout.trim();
  expect([
    (await client.get('/api/account')).status,
    (await client.as(whileServing).get('/api/account')).status,
  ]).toEqual([401, 200]);
  first.child.kill('SIGKILL');
  await first.exited;
  const whileStopped = (await runCommand(['reset-key', '--data-dir', dataDir])).stdout.trim();
  const second = await serve(dataDir);
  expect(second.output.stdout).not.toMatch(/sp_|Password/);
  expect((await new Client(second.url, whileStopped).get('/api/account')).status).toBe(200);
});

it('does not print a key that it was given, and logs JSON lines with request ids', async () => {
  const { admin, output, kill } = await serverProcess({ engines: [] });
  await admin.send('GET', '/api/account/usage', undefined, { 'x-request-id': 'find "me"' });
  await kill('SIGTERM');
  expect(output.stdout + output.stderr).not.toContain(ADMIN_KEY);
  const entries = output.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(entries).toContainEqual(
    expect.objectContaining({ requestId: 'find "me"', route: '/api/account/usage', status: 200 }),
  );
});

it("keeps the first key and password out of systemd's journal", async () => {
  const folder = temporaryFolder();
  const [journal, login] = [join(folder, 'journal'), join(folder, 'first-login')];
  const output = openSync(journal, 'w');
  const { dev, ino } = statSync(journal);
  const flags = ['--port', '0', '--data-dir', temporaryFolder(), '--disabled-engines', enginesOtherThan().join()];
  const child = spawn(process.execPath, [builtPath('cli/main.js'), 'serve', ...flags], {
    stdio: ['ignore', output, output],
    env: { JOURNAL_STREAM: `${dev}:${ino}`, RUNTIME_DIRECTORY: folder },
  });
  const exited = once(child, 'exit');
  closeSync(output);
  try {
    await eventually(() => readFileSync(journal, 'utf8').includes(login));
    const [, url, key, password] = /on (\S+).*Admin key: +(\S+).*Password: +(\S+)/s.exec(readFileSync(login, 'utf8'))!;
    expect((await new Client(url!, key).get('/api/account')).status).toBe(200);
    expect(statSync(login).mode & 0o777).toBe(0o600);
    for (const secret of [key, password]) expect(readFileSync(journal, 'utf8')).not.toContain(secret);
  } finally {
    child.kill();
    await exited;
  }
});
