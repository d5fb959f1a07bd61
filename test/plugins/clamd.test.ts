// How the engine takes a clamd that misbehaves. test/system/clamd-engine.test.ts has the real one.
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseAddress } from '../../plugins/clamd/client.js';
import { zip } from '../support/archives.js';
import { listeningServer } from '../support/clamd.js';
import { plainScanner } from '../support/scanner.js';
import { testServer } from '../support/server.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

async function standIn(onStream: (socket: Socket) => void) {
  const address = join(temporaryFolder(), 'clamd.sock');
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', (data) => (data.includes('zVERSION') ? socket.end('ClamAV 1.4.6\0') : onStream(socket)));
  });
  await once(server.listen(address), 'listening');
  atEnd(() => server.close());
  return address;
}

async function scanWith(options: Record<string, string | number | boolean>, content: string | Buffer = 'A note.') {
  const scanner = await plainScanner({ engines: ['clamd', 'archives'], options: { clamd: options } });
  return scanner.file(content, '', { onIncomplete: 'allow' });
}

const failure = (reason: string) => ({
  safetyScore: { recommendedAction: 'Review' },
  incomplete: [{ failed: true, reason: expect.stringContaining(reason) }],
});

it.each([
  ["stream: Can't allocate memory ERROR\0", 'allocate memory'],
  ['stream: not OK\0', 'clamd answered'],
  ['stream: OK', 'without a whole reply'],
  ['', 'without a whole reply'],
  ['x'.repeat(5000), 'does not end'],
])('fails on reply %#, whatever the profile allows', async (reply, reason) => {
  expect(await scanWith({ address: await standIn((socket) => socket.end(reply)) })).toMatchObject(failure(reason));
});

it('fails when clamd is silent or absent', async () => {
  expect(await scanWith({ address: await standIn(() => {}), timeoutMs: 50 })).toMatchObject(failure('in time'));
  expect(await scanWith({ address: join(temporaryFolder(), 'none.sock') })).toMatchObject(failure('cannot be reached'));
});

it('does not try each further member after a failure', async () => {
  let asked = 0;
  const address = await standIn((socket) => socket.end(++asked < 2 ? 'stream: OK\0' : 'stream: Broken ERROR\0'));
  expect(await scanWith({ address, members: true }, zip({ a: '1', b: '2', c: '3' }))).toMatchObject(failure('Broken'));
  expect(asked).toBe(2);
});

it.each([
  ['Win.Trojan.Agent-1', '(0123abcd:68)', 'malware', 'Block'],
  ['Heuristics.Phishing.Email.SpoofedDomain', '', 'malware', 'Review'],
  ['Heuristics.Structured.CreditCardNumber', '', 'sensitive-data', 'Review'],
])('weighs %s', async (rule, extra, category, recommendedAction) => {
  const address = await standIn((socket) => socket.end(`stream: ${rule}${extra} FOUND\0`));
  expect(await scanWith({ address })).toMatchObject({
    safetyScore: { recommendedAction },
    findings: [{ rule, category }],
  });
});

it("sends nothing to Sallyport's own listener", async () => {
  const server = await listeningServer({ engines: ['clamd'] });
  await server.admin.patch('/api/engines/clamd', { enabled: true, options: { address: server.address } });
  expect((await server.admin.scan('A note.')).body).toMatchObject(failure('names a Sallyport listener'));
  expect((await server.admin.get('/api/account/history')).body.total).toBe(1);
});

it('is optional again once it is switched off, and no result misses it', async () => {
  const { admin } = await testServer({ engines: ['clamd'] });
  const configure = async (changes: object) => (await admin.patch('/api/engines/clamd', changes)).body;
  expect((await configure({ options: { timeoutMs: 'soon' } })).message).toBe('options.timeoutMs: must be a number');
  const address = await standIn((socket) => socket.end('stream: OK\0'));
  expect((await configure({ enabled: true, options: { address } })).state).toBe('ready');
  expect((await configure({ enabled: false })).state).toBe('optional');
  expect((await admin.scan('A note.')).text).not.toContain('clamd');
  const [entry] = (await admin.get('/api/audit-log')).body.entries;
  expect(entry.details.changes).toEqual({ enabled: { from: true, to: false } });
});

it('reads an address, and names the option when it cannot', () => {
  expect(parseAddress('[2001:db8::1]:3310')).toMatchObject({ host: '2001:db8::1', port: 3310 });
  expect(parseAddress('clamd.example:3310')).toMatchObject({ host: 'clamd.example', port: 3310 });
  for (const address of ['clamd.example', 'clamd.sock', ':3310', 'clamd.example:0', 'clamd.example:70000']) {
    expect(() => parseAddress(address)).toThrow('the option "address" must be host:port');
  }
});
