import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { childrenOf } from '../../bench/appliance.js';
import { askServer } from '../../src/app/control.js';
import { HostWatch } from '../../src/engines/pool/host-watch.js';
import { eventually } from '../support/client.js';
import { attempt, PROBER_SOURCE } from '../support/prober.js';
import { latch, PUPPET_SOURCE, puppetDataDir } from '../support/puppet.js';
import { receiver } from '../support/receiver.js';
import { serverProcess, testServer } from '../support/server.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';
import { chain, node, run } from '../support/workflows.js';

const levelOf = ({ body }: { body: any }) => body.safetyScore.threatLevel;

function commandOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

const childRunning = (module: string, parent: number, except?: number): Promise<number> =>
  eventually(() => childrenOf(parent).find((pid) => pid !== except && commandOf(pid).includes(module)));

describe.concurrent('a frozen process', () => {
  it('is not ready, is replaced with no scan to prompt it, and loses no scan behind a full pipe', async () => {
    const { admin, appliance, dataDir } = await testServer({ dataDir: puppetDataDir(), engines: [] });
    const { pool } = appliance;
    await pool.ready();
    process.kill(pool.hostPid!, 'SIGSTOP');
    await eventually(() => pool.readiness === 'restarting');
    expect(await admin.get('/readyz')).toMatchObject({ status: 503, body: { status: 'restarting' } });
    expect(await askServer(dataDir, 'status', null)).toMatchObject({ result: { readiness: 'restarting' } });
    await eventually(async () => (await admin.get('/readyz')).status === 200);

    process.kill(pool.hostPid!, 'SIGSTOP');
    const texts = [200_000, 200_001, 200_002, 300_000, 2_000_000, 5].map((size) => 'a'.repeat(size));
    const answers = await Promise.all(texts.map((text) => admin.scan(text)));
    expect(answers.map(levelOf)).toEqual(texts.map(() => 'Clean'));
    expect(pool.hostsLost).toBe(2);
  });

  it('is replaced when it is the broker, as is a broker that died', async () => {
    const { port, url } = await receiver();
    const dataDir = temporaryFolder();
    writeFiles(dataDir, { 'plugins/prober.mjs': PROBER_SOURCE });
    const { admin, child } = await serverProcess({
      dataDir,
      engines: [],
      settings: { grantConnect: [`127.0.0.1:${port}`] },
    });
    let broker: number | undefined;
    for (const signal of ['SIGSTOP', 'SIGKILL']) {
      expect(await attempt(admin, [['fetch', url]])).toEqual(['ok']);
      const old = await childRunning('native/broker\0', child.pid!, broker);
      process.kill(old, signal);
      broker = old;
      await childRunning('native/broker\0', child.pid!, old);
      await eventually(() => commandOf(old) === '');
    }
    expect(await attempt(admin, [['fetch', url]])).toEqual(['ok']);
  });

  it('costs no engine its place when it was starting or reloading', async () => {
    const held = latch();
    const setup = `setup: () => orders.wait(${JSON.stringify(held.text.slice('!wait '.length).trim())}), scan(item`;
    const dataDir = puppetDataDir({ 'plugins/puppet.mjs': PUPPET_SOURCE.replace('scan(item', setup) });
    const { admin, child } = await serverProcess({ dataDir, engines: [] });
    await held.entered();
    process.kill(await childRunning('pool/host.js', child.pid!), 'SIGSTOP');
    await held.entered(2);
    held.open();
    expect(levelOf(await admin.scan('ordinary'))).toBe('Clean');

    const serving = await childRunning('pool/host.js', child.pid!);
    const reloading = admin.post('/api/engines/reload');
    for (const pid of [await childRunning('pool/host.js', child.pid!, serving), serving]) process.kill(pid, 'SIGSTOP');
    expect(levelOf(await admin.scan('another'))).toBe('Clean');
    expect((await reloading).status).toBe(200);
  });

  it('is never held against the content, however often it happens', async () => {
    const held = latch();
    const source = PUPPET_SOURCE.replace(
      'while (!existsSync(latch))',
      "if (!existsSync(latch)) process.kill(process.pid, 'SIGSTOP'); $&",
    );
    const { admin } = await testServer({ dataDir: puppetDataDir({ 'plugins/puppet.mjs': source }), engines: [] });
    expect((await admin.scan(held.text)).body.error).toContain('the scan host stopped answering');
    held.open();
    expect(levelOf(await admin.scan(held.text))).toBe('Clean');
  });

  it('is kept when the server was paused with it, and its scan gets its time again', async () => {
    const settings = { scanTimeoutMs: 3000 };
    const { admin, child, output } = await serverProcess({ dataDir: puppetDataDir(), engines: [], settings });
    const held = latch();
    const scanning = admin.scan(held.text);
    await held.entered();
    const paused = [child.pid!, await childRunning('pool/host.js', child.pid!)];
    for (const pid of paused) process.kill(pid, 'SIGSTOP');
    await sleep(6000);
    for (const pid of paused) process.kill(pid, 'SIGCONT');
    await held.entered(2);
    held.open();
    expect(levelOf(await scanning)).toBe('Clean');
    expect(output.stderr).not.toContain('replacing the scan host');
  });

  it('fails no snippet, whether it was starting or idle, and ends with the server', async () => {
    const { admin, child, kill } = await serverProcess({ engines: [] });
    const flow = chain(node('sum', 'python', { code: '1 + 1' }));
    const first = run(admin, flow);
    const starting = await childRunning('sandbox-child', child.pid!);
    process.kill(starting, 'SIGSTOP');
    expect(await first).toMatchObject({ status: 'succeeded', output: 2 });
    const idle = await childRunning('sandbox-child', child.pid!, starting);
    process.kill(idle, 'SIGSTOP');
    expect(await run(admin, flow)).toMatchObject({ status: 'succeeded', output: 2 });

    const last = await childRunning('sandbox-child', child.pid!, idle);
    expect(readFileSync(`/proc/${last}/status`, 'utf8')).toMatch(/NoNewPrivs:\s+1\s+Seccomp:\s+2/);
    process.kill(last, 'SIGSTOP');
    await kill();
    await eventually(() => commandOf(last) === '');
  });
});

describe("the supervisor's deadline", () => {
  function secondsUntilLost(activity: 'asleep' | 'busy', isHeard: boolean, scans = new Map()) {
    const watch = new HostWatch();
    for (let seconds = 0.5; seconds < 1000; seconds += 0.5) {
      if (isHeard) watch.heard();
      if (watch.isLost(activity, scans)) return seconds;
    }
    return Infinity;
  }

  it('is short for a silent host that sleeps, and long for one that waits for a core', () => {
    expect([secondsUntilLost('asleep', false), secondsUntilLost('busy', false)]).toEqual([15, 120]);
  });

  it('holds for a host that has a heartbeat and leaves a scan unanswered', () => {
    expect(secondsUntilLost('asleep', true)).toBe(Infinity);
    expect(secondsUntilLost('asleep', true, new Map([[0, { allowedMs: 30_000 }]]))).toBe(120.5);
  });
});
