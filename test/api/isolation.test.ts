import { beforeAll, describe, expect, it } from 'vitest';
import { eventually } from '../support/client.js';
import { latch, PUPPET_SOURCE, puppetDataDir } from '../support/puppet.js';
import { serverProcess, testServer } from '../support/server.js';
import { writeFiles } from '../support/temporary.js';

const levelOf = ({ body }: { body: any }) => body.safetyScore.threatLevel;

describe('an engine that misbehaves', () => {
  let server: Awaited<ReturnType<typeof testServer>>;
  beforeAll(async () => {
    const settings = { threads: 2, threadHeapMb: 64, hostMemoryMb: 700, scanTimeoutMs: 90_000 };
    server = await testServer({ dataDir: puppetDataDir(), engines: [], settings });
  });

  it('costs a scan its Clean verdict by throwing', async () => {
    const { body } = await server.admin.scan('!throw');
    expect(body.safetyScore).toMatchObject({ recommendedAction: 'Review', enginesUsed: [] });
    expect(body.safetyScore.coverageNote).toContain('the engine puppet failed (cannot parse !throw)');
  });

  it.each([
    ['!abort', 'crashed with SIGABRT'],
    ['!exit', 'ended its thread'],
    ['!stray', 'ended its thread'],
    ['!heap', 'ran out of memory'],
    ['!buffers', 'used more than 700 MB'],
  ])('on %s costs only the scan that caused it', async (order, cause) => {
    const held = latch();
    const beside = server.admin.scan(held.text);
    await held.entered();
    const culprit = server.admin.scan(order);
    // The bystander is cut off with the host, and taken up again.
    await held.entered(2);
    held.open();
    const { status, body } = await culprit;
    expect(status).toBe(200);
    expect(body.safetyScore).toMatchObject({ threatLevel: 'Error', score: 0, recommendedAction: 'Block' });
    expect(body.error).toContain(`the engine puppet ${cause}`);
    expect(levelOf(await beside)).toBe('Clean');
    expect((await server.admin.get(`/api/scan/${body.scanId}`)).body.creditsUsed).toBe(0);
  });

  it('gets no second go at a culprit, under any name, until the engines change', async () => {
    expect(levelOf(await server.admin.scan('!abort again'))).toBe('Error');
    await server.admin.scan('ordinary');
    const { hostPid } = server.appliance.pool;
    expect(levelOf(await server.admin.scan('!abort again', { name: 'renamed' }))).toBe('Error');
    expect(server.appliance.pool.hostPid).toBe(hostPid);

    writeFiles(server.dataDir, { 'plugins/puppet.mjs': PUPPET_SOURCE.replace('abort()', 'mended()') });
    await server.admin.post('/api/engines/reload');
    expect(levelOf(await server.admin.scan('!abort again'))).toBe('Clean');
  });

  it('is not blamed for a host that was killed from outside', async () => {
    const held = latch();
    const scanning = server.admin.scan(held.text);
    await held.entered();
    process.kill(server.appliance.pool.hostPid!, 'SIGKILL');
    await held.entered(2);
    held.open();
    expect(levelOf(await scanning)).toBe('Clean');
  });
});

it('ends a scan that loops or hangs, and serves the ones queued behind it', async () => {
  const { admin } = await testServer({ dataDir: puppetDataDir(), engines: [], settings: { scanTimeoutMs: 1500 } });
  const answers = await Promise.all(['!loop', 'one', '!hang', 'two', 'three'].map((text) => admin.scan(text)));
  expect(answers.map(levelOf)).toEqual(['Error', 'Clean', 'Suspicious', 'Clean', 'Clean']);
  expect(answers[0]?.body.error).toContain('the engine puppet did not finish');
  expect(answers[2]?.body.safetyScore.coverageNote).toContain('the engine puppet did not stop');
});

it('replaces a host whose thread a timer holds between scans, and blames no scan', async () => {
  const settings = { scanTimeoutMs: 1000, threads: 1, reservedThreads: 0, cacheMb: 0 };
  const { admin, appliance } = await testServer({ dataDir: puppetDataDir(), engines: [], settings });
  expect(levelOf(await admin.scan('!loopLater'))).toBe('Clean');
  await expect
    .poll(async () => levelOf(await admin.scan('next')) === 'Clean' && appliance.pool.hostsLost, { timeout: 60_000 })
    .toBe(1);
  expect((await admin.get('/api/account/history?threatLevel=Error')).body.total).toBe(0);
});

it('answers 503 with Retry-After when the queue is full, and a payload by its deadline', async () => {
  const { admin, appliance } = await testServer({ dataDir: puppetDataDir(), engines: [], settings: { queueLimit: 1 } });
  const held = latch();
  const running = admin.scan(held.text);
  await held.entered();
  const late = await admin.post('/api/scan/payload', { payload: 'waits', timeoutMs: 30 });
  expect(late.body.safetyScore).toMatchObject({
    recommendedAction: 'Review',
    coverageNote: expect.stringContaining('timeoutMs'),
  });
  expect(appliance.pool.load).toBe(2);
  for (const refused of [await admin.scan('one too many'), await admin.post('/api/scan/payload', { payload: 'x' })]) {
    expect([refused.status, refused.body.code, refused.headers.get('retry-after')]).toEqual([503, 'queue_full', '1']);
  }
  held.open();
  expect(levelOf(await running)).toBe('Clean');
  expect((await admin.get('/api/account/usage')).body.scans_used).toBe(2);
});

it('prepares an engine once, and shares its memory with every thread', async () => {
  const source = `export default { contract: 1, name: 'counter', version: '1',
    prepare: () => new Int32Array(new SharedArrayBuffer(4)),
    setup({ shared }) { Atomics.add(shared, 0, 1); return shared; },
    scan: (_item, context) => context.note('Set up ' + context.state[0] + ' times.') };`;
  const dataDir = puppetDataDir({ 'plugins/counter.mjs': source });
  const { admin } = await testServer({ dataDir, engines: [], settings: { threads: 2, reservedThreads: 1 } });
  expect((await admin.scan('ordinary')).body.safetyScore.coverageNote).toContain('Set up 3 times.');
});

describe('an engine that cannot load', () => {
  const engine = (members: string) =>
    `export default { contract: 1, name: 'broken', version: '1', scan() {}, ${members} };`;

  it.each([
    ['a syntax error', 'export default {', 'Unexpected end of input'],
    ['a later contract', engine('contract: 2'), 'contract 2'],
    ['a preparation that throws', engine("prepare() { throw new Error('no tables'); }"), 'no tables'],
    ['a preparation that ends its thread', engine('prepare() { process.exit(); }'), 'ended its thread'],
    ['a setup that throws', engine("setup() { throw new Error('no licence file'); }"), 'no licence file'],
    ['a setup that aborts', engine("setup() { process.kill(process.pid, 'SIGABRT'); for (;;); }"), 'SIGABRT'],
  ])('because of %s is named, and nothing is Clean until it is switched off', async (_name, source, reason) => {
    const dataDir = puppetDataDir({ 'plugins/broken.mjs': source });
    const { admin } = await testServer({ dataDir, engines: [], settings: { threads: 2 } });
    const lenient = await admin.withProfile({ onIncomplete: 'allow' });
    const { safetyScore } = (await lenient.scan('ordinary')).body;
    expect(safetyScore).toMatchObject({ recommendedAction: 'Review', enginesUsed: ['puppet'] });
    expect(safetyScore.coverageNote).toMatch(new RegExp(`broken failed to load.*${reason}`));
    expect(await admin.get('/readyz')).toMatchObject({ status: 503, body: { failedEngines: [{ name: 'broken' }] } });

    expect((await admin.patch('/api/engines/broken', { enabled: false })).body.state).toBe('disabled');
    expect((await admin.get('/readyz')).status).toBe(200);
    expect((await admin.scan('ordinary')).body.safetyScore).toMatchObject({
      threatLevel: 'Clean',
      coverageNote: expect.stringMatching(/Disabled engines:[^.]*broken/),
    });
  });

  it('because it never finishes loading is given up', async () => {
    const dataDir = puppetDataDir({ 'plugins/broken.mjs': 'for (;;);' });
    const { appliance } = await testServer({ dataDir, engines: [], settings: { loadTimeoutMs: 10_000 } });
    expect(await appliance.pool.ready()).toContainEqual(
      expect.objectContaining({ name: 'broken', error: 'it did not load within 10 s' }),
    );
  });

  it('at a reload leaves the working one in place', async () => {
    const { admin, dataDir } = await testServer({ dataDir: puppetDataDir(), engines: [] });
    await admin.scan('ordinary');
    writeFiles(dataDir, { 'plugins/puppet.mjs': 'export default {' });
    expect(await admin.post('/api/engines/reload')).toMatchObject({
      status: 409,
      body: { error: expect.stringContaining('puppet') },
    });
    expect((await admin.scan('another')).body.safetyScore).toMatchObject({
      threatLevel: 'Clean',
      enginesUsed: ['puppet'],
    });
  });
});

it('does not hold a mended engine to a culprit that is found after the reload', async () => {
  const { admin, dataDir, appliance } = await testServer({ dataDir: puppetDataDir(), engines: [] });
  const held = latch();
  const install = (source: string) => writeFiles(dataDir, { 'plugins/puppet.mjs': source });
  install(PUPPET_SOURCE.replace('await sleep(10);', 'await sleep(10); process.exit(1);'));
  const scanning = admin.scan(held.text);
  await held.entered();
  // The scan moves to a side host, where a second crash convicts it.
  process.kill(appliance.pool.hostPid!, 'SIGKILL');
  await held.entered(2);
  install(PUPPET_SOURCE);
  await admin.post('/api/engines/reload');
  held.open();
  expect(levelOf(await scanning)).toBe('Error');
  expect(levelOf(await admin.scan(held.text))).toBe('Clean');
});

it('refuses a bad reload also when the running host crashes during it', async () => {
  const held = latch();
  const setup = `async setup({ options }) {
    if (options.target === 'here') return;
    await orders.wait(options.target);
    throw new Error('no such target');
  }, scan(item`;
  const dataDir = puppetDataDir({ 'plugins/puppet.mjs': PUPPET_SOURCE.replace('scan(item', setup) });
  const { admin, appliance, logs } = await testServer({ dataDir, engines: [] });
  await admin.scan('ordinary');
  const changing = admin.patch('/api/engines/puppet', { options: { target: held.text.slice('!wait '.length).trim() } });
  await held.entered();
  process.kill(appliance.pool.hostPid!, 'SIGKILL');
  await eventually(() => logs.join().includes('replacing the scan host'));
  held.open();
  expect((await changing).status).toBe(409);
  expect(levelOf(await admin.scan('another'))).toBe('Clean');
});

it('serves a scan after a host died before its first one', async () => {
  const { admin, appliance, logs } = await testServer({ dataDir: puppetDataDir(), engines: [] });
  await appliance.pool.ready();
  process.kill(appliance.pool.hostPid!, 'SIGKILL');
  await eventually(() => logs.join().includes('replacing the scan host'));
  expect(levelOf(await admin.scan('ordinary'))).toBe('Clean');
});

it('gives the host no key, and ends it with its parent', async () => {
  const source = PUPPET_SOURCE.replace("' variables'", "' variables in ' + process.pid");
  const server = await serverProcess({ dataDir: puppetDataDir({ 'plugins/puppet.mjs': source }), engines: [] });
  const [, variables, pid] = /(\d+) variables in (\d+)/.exec(
    (await server.admin.scan('!env')).body.safetyScore.coverageNote,
  )!;
  expect(variables).toBe('0');
  // The host shares the server's standard error, so this resolves only once both have ended.
  await server.kill();
  await eventually(() => {
    try {
      return !process.kill(Number(pid), 0);
    } catch {
      return true;
    }
  });
});
