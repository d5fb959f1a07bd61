import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { chunk, dial, instream, joined, lengthOf, listeningServer, talk } from '../support/clamd.js';
import { eventually } from '../support/client.js';
import { finding, latch, puppetDataDir } from '../support/puppet.js';
import { serverProcess, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const OK = 'stream: OK\0';
const TIMED_OUT = 'COMMAND READ TIMED OUT\n';
const SUSPICIOUS = finding('malware', 'medium');
const MALICIOUS = finding('malware', 'critical', 'definite');

const puppetServer = (settings: Record<string, unknown> = {}, dataDir = puppetDataDir()) =>
  listeningServer({ dataDir, engines: [], settings });

describe('starting', () => {
  it('is off by default, and stays on loopback', async () => {
    const { clamd, appliance } = await testServer();
    expect([clamd.addresses, appliance.settings.clamdHost]).toEqual([[], '127.0.0.1']);
  });

  it('replaces the socket that a crash left, sets its mode, and removes it at the end', async () => {
    const clamdSocket = join(temporaryFolder(), 'clamd.sock');
    const crashed = await serverProcess({ engines: [], settings: { clamdSocket, clamdPort: 0 } });
    expect(crashed.output.stdout).toMatch(new RegExp(`^clamd clients: 127.0.0.1:\\d+ and ${clamdSocket}$`, 'm'));
    expect(statSync(clamdSocket).mode & 0o777).toBe(0o660);
    await crashed.kill();
    expect(existsSync(clamdSocket)).toBe(true);

    const server = await testServer({ settings: { clamdSocket, clamdSocketMode: 666 } });
    expect(statSync(clamdSocket).mode & 0o777).toBe(0o666);
    await expect(testServer({ settings: { clamdSocket } })).rejects.toThrow('Another program is listening on');
    expect(await talk(clamdSocket, 'PING')).toBe('PONG\n');
    await server.stop();
    expect(existsSync(clamdSocket)).toBe(false);
  });

  it('names what is wrong with a setting, and does not spend the first key', async () => {
    const dataDir = temporaryFolder({ 'notes.txt': 'mine' });
    const taken = (await listeningServer()).address.split(':')[1];
    for (const [settings, message] of [
      [{ clamdPort: taken }, 'is in use. Choose another with --clamd-port'],
      [{ clamdSocket: join(dataDir, 'notes.txt') }, 'is not a socket'],
      [{ clamdSocket: join(dataDir, 'none/clamd.sock') }, 'does not exist'],
      [{ clamdSocket: join(dataDir, 'x'.repeat(110)) }, 'has at most'],
      [{ clamdSocketMode: 'rw' }, 'three octal digits'],
      [{ clamdPort: 0, clamdProfile: 'Mail' }, 'clamdProfile: There is no profile "Mail"'],
    ] as const) {
      await expect(testServer({ dataDir, settings })).rejects.toThrow(message);
    }
    expect(readFileSync(join(dataDir, 'notes.txt'), 'utf8')).toBe('mine');
    expect((await testServer({ dataDir })).firstLogin).toBeDefined();
  });
});

describe('clamdReview', () => {
  it.each([
    ['ok', /^stream: OK\0$/],
    ['error', /^stream: Scan \S+ needs a review\. ERROR\0$/],
  ])('%s changes a Review, and neither a Block nor a failure', async (clamdReview, reply) => {
    const server = await puppetServer({ clamdReview });
    expect(await server.scan(SUSPICIOUS)).toMatch(reply);
    expect(await server.scan(MALICIOUS)).toBe('stream: ordered FOUND\0');
    expect(await server.scan('!throw')).toMatch(/^stream: The scan failed\..* ERROR\0$/);
  });
});

describe("another account's profile", () => {
  let server: Awaited<ReturnType<typeof puppetServer>>;
  let tenant: Awaited<ReturnType<typeof server.admin.newAccount>>;
  let profilePath: string;
  beforeAll(async () => {
    const first = await testServer({ dataDir: puppetDataDir() });
    await first.admin.put('/api/plans/small', { maxFileSizeMb: 1 });
    const account = await first.admin.newAccount('small');
    const { id } = await account.create('/api/profiles', { name: 'Mail' });
    await first.stop();
    server = await puppetServer({ clamdProfile: id }, first.dataDir);
    tenant = Object.assign(account, { url: server.url });
    profilePath = `/api/profiles/${id}`;
  });

  it("gets the scans, and its plan's size limit holds", async () => {
    expect(await server.scan(Buffer.alloc(MB))).toBe(OK);
    expect(await talk(server.address, 'zINSTREAM\0', chunk(Buffer.alloc(MB)), chunk(Buffer.alloc(8 * MB)))).toBe(
      'INSTREAM size limit exceeded. ERROR\0',
    );
    expect(readdirSync(join(server.dataDir, 'spool'))).toEqual([]);
    expect((await tenant.get('/api/account/history')).body.total).toBe(1);
    expect((await server.admin.get('/api/account/history')).body.total).toBe(0);
  });

  it('applies as it is edited', async () => {
    await tenant.patch(profilePath, { hiddenEngines: ['puppet'], onIncomplete: 'block' });
    expect(await server.scan(MALICIOUS)).toBe('stream: Sallyport.Hidden FOUND\0');
    expect(await server.scan(SUSPICIOUS)).toBe('stream: Heuristics.Sallyport.Hidden FOUND\0');
    expect(await server.scan('!incomplete')).toBe('stream: Sallyport.Rejected.Incomplete FOUND\0');
    expect(await server.scan('!throw')).toMatch(/ ERROR\0$/);
    await tenant.patch(profilePath, { allowedTypes: ['pdf'] });
    expect(await server.scan('text')).toBe('stream: Sallyport.Rejected.FileType FOUND\0');
  });

  it('answers errors for a blocked address, a spent quota, and keeps its profile from being deleted', async () => {
    const { id } = await tenant.create('/api/blocked-ips', { ip: '127.0.0.1' });
    expect(await server.scan('text')).toBe('stream: This account has blocked the address 127.0.0.1. ERROR\0');
    await tenant.delete(`/api/blocked-ips/${id}`);

    await server.admin.put('/api/plans/small', { maxScans: 1 });
    expect(await talk(server.address, 'zIDSESSION\0', instream('text'), 'zPING\0zEND\0')).toBe(
      '1: stream: The monthly limit of 1 scans is used up. ERROR\x002: PONG\0',
    );
    await server.admin.put('/api/plans/small', { maxScans: 100 });

    expect(await tenant.delete(profilePath)).toMatchObject({ status: 409, text: expect.stringContaining('clamd') });
  });
});

describe('limits', () => {
  it('answers an error while the queue is full or there are too many connections', async () => {
    const server = await puppetServer({ queueLimit: 0, clamdMaxConnections: 2 });
    const { text, entered, open } = latch();
    const held = server.scan(text);
    await entered();
    const second = await dial(server.address);
    await second.send('zIDSESSION\0', instream('text'));
    await second.heard('1: stream: The scan queue is full. Try again shortly. ERROR\0');
    expect(await server.scan('text')).toBe('stream: There are too many connections. Try again shortly. ERROR\0');
    open();
    expect(await held).toBe(OK);
    await eventually(async () => (await server.scan('text')) === OK);
  });

  it('answers an error when the content cannot be spooled, and logs it', async () => {
    const server = await puppetServer();
    rmSync(join(server.dataDir, 'spool'), { recursive: true });
    const [, id] = /^stream: Internal error\. See the log under (\S+)\. ERROR\0$/.exec(
      await server.scan(Buffer.alloc(MB)),
    )!;
    expect(server.logs.find((line) => line.includes(id!))).toContain('ENOENT');
  });

  it('drops a client that keeps it waiting, and not one that waits for a scan', async () => {
    const server = await puppetServer({ clamdTimeoutMs: 1000 });
    const { text, entered, open } = latch();
    const patient = talk(server.address, 'zIDSESSION\0', instream(text));
    await entered();

    const dripping = await dial(server.address);
    const drip = setInterval(() => dripping.socket.write('z'), 20);
    const stalled = ['', 'PI', joined('zINSTREAM\0', chunk(Buffer.alloc(MB)))].map((sent) =>
      talk(server.address, sent),
    );
    expect(await Promise.all([dripping.closed, ...stalled]).finally(() => clearInterval(drip))).toEqual(
      Array(4).fill(TIMED_OUT),
    );
    expect(readdirSync(join(server.dataDir, 'spool'))).toEqual([]);
    open();
    expect(await patient).toBe(`1: ${OK}${TIMED_OUT}`);
  });

  it('stops serving a client that reads no replies', async () => {
    const clamdSocket = join(temporaryFolder(), 'clamd.sock');
    await testServer({ settings: { clamdSocket, clamdTimeoutMs: 500 } });
    const line = await dial(clamdSocket);
    const asked = 200_000;
    line.socket.pause();
    // This much is taken off the socket only once the server has given up, and drops what comes.
    await line.send('zIDSESSION\0', 'zSTATS\0'.repeat(asked));
    line.socket.resume();
    const replies = (await line.closed).split('\0');
    expect(replies.length).toBeLessThan(asked / 10);
    expect(replies.at(-1)).toBe(TIMED_OUT);
  });
});

describe('shutting down', () => {
  it('answers the streams that have begun, and closes idle connections', async () => {
    const server = await puppetServer();
    const { text, entered, open } = latch();
    const scanning = talk(server.address, 'zIDSESSION\0', instream(text));
    const [idle, sending] = [await dial(server.address), await dial(server.address)];
    await idle.send('zIDSESSION\0zPING\0');
    await sending.send('zINSTREAM\0', chunk(Buffer.alloc(MB)));
    await Promise.all([entered(), idle.heard('PONG')]);
    await eventually(() => readdirSync(join(server.dataDir, 'spool')).length > 0);

    const stopped = server.stop();
    expect(await idle.closed).toBe('1: PONG\0');
    await sending.send(lengthOf(0));
    open();
    expect([await scanning, await sending.closed]).toEqual([`1: ${OK}`, OK]);
    await stopped;
  });

  it('cuts off what is left at the deadline, with no verdict', async () => {
    const server = await puppetServer({ shutdownTimeoutMs: 50 });
    const { text, entered } = latch();
    const scanning = server.scan(joined(text, Buffer.alloc(MB)));
    await entered();
    await server.stop();
    expect(await scanning).toBe('');
    await eventually(() => readdirSync(join(server.dataDir, 'spool')).length === 0);
  });
});

it.each([
  [25, 8188, 'INSTREAM size limit exceeded. ERROR\0'],
  [100, 1020, 'INSTREAM size limit exceeded. ERROR\0'],
  [24, 8188, OK],
  [25, 8192, OK],
])('refuses only what clamdscan has cut: %i MB in chunks of %i', async (mb, length, reply) => {
  const server = await puppetServer();
  const content = Buffer.alloc(mb * MB);
  const chunks = Array.from({ length: Math.ceil(content.length / length) }, (_, n) =>
    chunk(content.subarray(n * length, (n + 1) * length)),
  );
  expect(await talk(server.address, 'zINSTREAM\0', Buffer.concat(chunks), chunk(''))).toBe(reply);
  expect(readdirSync(join(server.dataDir, 'spool'))).toEqual([]);
});
