import { X509Certificate } from 'node:crypto';
import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { expect, it } from 'vitest';
import { loadSettings } from '../../src/app/settings.js';
import { DAY_MS, MB } from '../../src/base/units.js';
import { checkCertificate } from '../../src/doctor/network.js';
import { newPair } from '../support/certificates.js';
import { eventually } from '../support/client.js';
import { ADMIN_KEY, runCommand, serverProcess, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';
import { openWire, parseMetrics, requestHead, trickle, uploadFrame } from '../support/wire.js';

type Pair = ReturnType<typeof newPair>;

function install(pair: Pair, over: Pair) {
  for (const file of ['tlsCert', 'tlsKey'] as const) copyFileSync(pair.files[file], over.files[file]);
}

async function call(url: string, { ca }: Pair, line: string, body = '', key = ADMIN_KEY) {
  const { socket, closed } = await openWire(url, { ca });
  const headers = ['Connection: close', 'Content-Type: application/json', `Content-Length: ${body.length}`];
  socket.write(requestHead(line, key, ...headers) + body);
  return closed;
}
const jsonIn = (answer: string) => JSON.parse(answer.split('\r\n\r\n')[1]!);

it('serves HTTPS, and on SIGHUP takes a good pair and refuses a bad one, with open requests unharmed', async () => {
  const [first, second] = [newPair(), newPair({ algorithm: 'rsa:2048' })];
  const { url, child, output, dataDir, kill } = await serverProcess({ engines: [], settings: first.files });
  const hangUp = async (expected: string) => {
    const from = output.stderr.length;
    child.kill('SIGHUP');
    await eventually(() => output.stderr.slice(from).includes(expected));
  };
  const shown = async () => {
    const { socket } = await openWire(url, { ca: Buffer.concat([first.ca, second.ca]) });
    const { fingerprint256 } = (socket as TLSSocket).getPeerCertificate();
    socket.destroy();
    return fingerprint256;
  };
  expect(url).toMatch(/^https:\/\/127.0.0.1:/);
  const [, email, password] = /login: +(\S+)\n +Password: +(\S+)/.exec(output.stdout)!;
  expect(await call(url, first, 'POST /api/session', JSON.stringify({ email, password }))).toMatch(
    /Set-Cookie: .*; Secure/,
  );
  const open = await openWire(url, { ca: first.ca });
  const { before, after } = uploadFrame('/api/scan', ADMIN_KEY, 2);
  open.socket.write(`${before}a`);

  copyFileSync(second.files.tlsCert, first.files.tlsCert);
  await hangUp('is not the key of');
  writeFileSync(first.files.tlsCert, '');
  await hangUp('holds no PEM certificate');
  expect(await shown()).toBe(first.fingerprint);
  install(second, first);
  const doctor = await runCommand(['doctor', '--data-dir', dataDir, '--skip', 'engines']);
  expect(doctor.stdout).toMatch(new RegExp(`does not use the certificate.*\\n.*kill -HUP ${child.pid}`));
  await hangUp(second.fingerprint);
  expect(await shown()).toBe(second.fingerprint);

  open.socket.write(`b${after}`);
  expect(await open.heard('scanId')).toMatch(/^HTTP\/1.1 200/);
  expect(parseMetrics(await call(url, second, 'GET /metrics'))).toMatchObject({
    'sallyport_certificate_reloads_total{result="loaded"}': 1,
    'sallyport_certificate_reloads_total{result="refused"}': 2,
    sallyport_certificate_expiry_timestamp_seconds: Date.parse(new X509Certificate(second.ca).validTo) / 1000,
  });
  expect(output.stderr).not.toContain('PRIVATE KEY');
  expect(await kill('SIGTERM')).toBe(0);
});

it('outlives SIGHUP without a certificate too', async () => {
  const { child, output, admin } = await serverProcess({ engines: [] });
  child.kill('SIGHUP');
  await eventually(() => output.stderr.includes('no certificate to reload'));
  expect((await admin.get('/healthz')).status).toBe(200);
});

it('does not start on a pair that cannot serve, names the cause, and creates nothing', async () => {
  const { files } = newPair();
  const der = join(temporaryFolder({ der: new X509Certificate(readFileSync(files.tlsCert)).raw }), 'der');
  const dataDir = join(temporaryFolder(), 'data');
  for (const [settings, cause] of [
    [{ tlsCert: files.tlsCert }, 'needs both'],
    [{ ...files, tlsKey: `${files.tlsKey}.gone` }, 'Cannot read the key'],
    [{ tlsCert: files.tlsKey, tlsKey: files.tlsCert }, 'holds no PEM certificate'],
    [{ ...files, tlsCert: der }, 'must be a PEM chain'],
    [{ ...files, tlsKey: newPair().files.tlsKey }, 'is not the key of'],
    [newPair({ passphrase: 'secret' }).files, 'needs a passphrase'],
  ] as const) {
    await expect(testServer({ dataDir, settings })).rejects.toThrow(cause);
  }
  expect(existsSync(dataDir)).toBe(false);
});

it('keeps a valid certificate over an expired one, and shows a name that it covers', async () => {
  const [lasting, brief] = [newPair({ names: 'DNS:gate.example,DNS:localhost' }), newPair({ days: 1 })];
  const { url, listener, advance, logs } = await testServer({ engines: [], settings: lasting.files });
  expect(url).toMatch(/^https:\/\/localhost:/);
  install(brief, lasting);
  advance(2 * DAY_MS);
  listener.reloadCertificate();
  expect(listener.certificate!.leaf.fingerprint256).toBe(lasting.fingerprint);
  expect(logs.at(-1)).toContain('expired');
});

it('drops slow clients under TLS as well', async () => {
  const pair = newPair();
  const limits = { headersTimeoutMs: 2000, bodyTimeoutMs: 600, sendTimeoutMs: 600 };
  const { url, dataDir } = await testServer({ engines: ['signatures'], settings: { ...pair.files, ...limits } });
  const [silent, endless, plain] = [await openWire(url), await openWire(url), await openWire(url)];
  // The start of a handshake record of 16,000 bytes.
  endless.socket.write(Buffer.from([22, 3, 1, 0x3e, 0x80]));
  trickle(endless.socket);
  plain.socket.write(requestHead('GET /healthz'));
  const [mute, stalled] = [await openWire(url, pair), await openWire(url, pair)];
  stalled.socket.write(uploadFrame('/api/scan', ADMIN_KEY, 2 * MB).before + 'x'.repeat(MB));
  await Promise.all([silent.closed, endless.closed, mute.closed]);
  expect(await plain.closed).not.toContain('200');
  expect(await stalled.closed).toContain('request_timeout');
  await eventually(() => readdirSync(join(dataDir, 'spool')).length === 0);

  const { apiKey } = jsonIn(await call(url, pair, 'POST /api/entities', '{"name":"reader"}'));
  const inbox = async () => jsonIn(await call(url, pair, 'GET /api/entities/files', '', apiKey)).files;
  const { before, after } = uploadFrame('/api/files', ADMIN_KEY, 24 * MB, { dest: 'reader' });
  (await openWire(url, pair)).socket.write(before + 'text'.repeat(6 * MB) + after);
  const { id } = await eventually(async () => (await inbox())[0]);
  const download = `GET /api/entities/files/download/${id}`;
  (await openWire(url, pair)).socket.pause().write(requestHead(download, apiKey));
  await eventually(async () => (await call(url, pair, 'GET /metrics')).includes('{reason="slow_reader"} 1'));
  expect(await inbox()).toHaveLength(1);
  expect((await call(url, pair, download, '', apiKey)).length).toBeGreaterThan(24 * MB);
  expect(await inbox()).toEqual([]);
});

it('does not let an unfinished handshake hold up a shutdown', async () => {
  const settings = { ...newPair().files, headersTimeoutMs: 3_600_000, shutdownTimeoutMs: 100 };
  const { url, stop, listener } = await testServer({ engines: [], settings });
  const { closed } = await openWire(url);
  await eventually(() => listener.connections === 1);
  await stop();
  expect(await closed).toBe('');
});

it('has the doctor warn of a certificate that ends soon or of an open key, and fail one that has ended', () => {
  const { files } = newPair({ days: 60 });
  const site = { settings: loadSettings({ dataDir: temporaryFolder(), ...files }, {}), server: undefined };
  const statusAfter = (days: number) => checkCertificate(site, Date.now() + days * DAY_MS).map(({ status }) => status);
  expect([1, 45, 61, -1].flatMap(statusAfter)).toEqual(['ok', 'warning', 'failed', 'failed']);
  chmodSync(files.tlsKey, 0o644);
  expect(checkCertificate(site)).toMatchObject([{ status: 'warning', fix: `chmod o-rwx ${files.tlsKey}` }]);
});
