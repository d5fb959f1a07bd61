import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { chunkOf, requestOf } from '../../bench/icap/client.js';
import { MB } from '../../src/base/units.js';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { icapServer } from '../support/icap.js';
import { finding, latch, puppetDataDir } from '../support/puppet.js';
import { runCommand } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const NAME = 'EICAR_Test_File';
const OPTIONS = 'OPTIONS icap://127.0.0.1/scan ICAP/1.0\r\nHost: 127.0.0.1\r\n\r\n';
const OVERSIZED = Buffer.alloc(MB + 300_000, 'Past the limit. ');
const unended = (body: Buffer) => requestOf({ body }).first.subarray(0, -5);

let server: Awaited<ReturnType<typeof icapServer>>;
beforeAll(async () => {
  server = await icapServer({ dataDir: puppetDataDir() });
  await server.admin.put('/api/plans/appliance', { maxFileSizeMb: 1 });
});

function say(text: string | Buffer, target = server) {
  const client = target.dial();
  client.socket.write(text);
  return client.answer();
}

describe('OPTIONS', () => {
  const tag = async () => (await say(OPTIONS)).fields.istag;

  it('offers both methods, previews and 204', async () => {
    expect(await say(OPTIONS)).toMatchObject({
      status: 200,
      fields: { methods: 'RESPMOD, REQMOD', allow: '204', preview: '4096', istag: expect.stringMatching(/^"\w{30}"$/) },
    });
  });

  it('has a tag that follows the content and the profile', async () => {
    const first = await tag();
    expect((await server.ask('A note.')).fields.istag).toBe(first);
    const rules = temporaryFolder({ 'new.yar': 'rule Fresh { strings: $a = "fresh marker" condition: $a }' });
    expect((await runCommand(['import', '--data-dir', server.dataDir, rules])).code).toBe(0);
    const second = await eventually(async () => (await tag()) !== first && tag());
    expect(await server.outcome('A fresh marker.')).toContain('Fresh');
    await server.setProfile({ mutedRules: ['Fresh'] });
    expect(await tag()).not.toBe(second);
  });
});

describe.each(['REQMOD', 'RESPMOD'] as const)('%s', (method) => {
  it.each([undefined, 0, 10, 4096])('passes and stops with a preview of %s, on one connection', async (preview) => {
    const client = server.dial();
    const send = (body?: Buffer) => client.send(requestOf({ method, preview, body, icap: { Allow: '204, 206' } }));
    for (const body of [undefined, Buffer.alloc(0), Buffer.from('An ordinary note.')]) {
      expect((await send(body)).status).toBe(204);
      const { status, fields, httpHead, body: page } = await send(EICAR);
      expect([status, fields['x-virus-id'], fields['x-infection-found']]).toEqual([
        200,
        NAME,
        `Type=0; Resolution=2; Threat=${NAME};`,
      ]);
      expect(httpHead).toMatch(
        new RegExp(`^HTTP/1.1 403 .*Content-Length: ${page.length}\r\n.*X-Virus-ID: ${NAME}`, 's'),
      );
      expect(String(page)).toContain((await server.history()).scans[0].scanId);
    }
  });

  it.each([undefined, 0, 20, 700_000])('sends %s bytes back as they came when 204 is not allowed', async (size) => {
    const body = size === undefined ? size : size === 0 ? Buffer.alloc(0) : gzipSync(randomBytes(size));
    const request = requestOf({ method, body, http: { 'Content-Encoding': 'gzip', 'X-Odd': 'caf\xe9' } });
    const answer = await server.dial().send(request);
    expect([answer.status, answer.httpHead, answer.body.equals(body ?? Buffer.alloc(0))]).toEqual([
      200,
      request.httpHead,
      true,
    ]);
    await eventually(() => server.spooled().length === 0);
  });

  it('answers 204 unasked only within the preview', async () => {
    expect(await server.outcome('A note.', { method, icap: {}, preview: 100 })).toBe(204);
    expect(String((await server.ask('A note.', { method, icap: {}, preview: 2 })).body)).toBe('A note.');
  });
});

describe('a client', () => {
  it('may pipeline, and close its half', async () => {
    const client = server.dial();
    const requests = ['One.', EICAR, 'Three.'].map((body) => requestOf({ body: Buffer.from(body) }).first);
    client.socket.end(Buffer.concat([...requests, Buffer.from(OPTIONS)]));
    expect(String((await client.answer()).body)).toBe('One.');
    expect((await client.answer()).fields['x-virus-id']).toBe(NAME);
    expect(String((await client.answer()).body)).toBe('Three.');
    expect((await client.answer()).fields.methods).toBeDefined();
  });

  it.each([
    [400, 'GET / HTTP/1.1\r\n\r\n'],
    [400, 'RESPMOD icap://h/scan ICAP/1.0\r\n\r\n'],
    [400, 'RESPMOD icap://h/scan ICAP/1.0\r\nEncapsulated: req-body=0\r\n\r\n'],
    [400, 'RESPMOD icap://h/scan ICAP/1.0\r\nEncapsulated: res-hdr=0, res-body=9999999\r\n\r\n'],
    [400, 'RESPMOD icap://h/scan ICAP/1.0\r\nEncapsulated: res-body=0\r\n\r\n-1\r\n'],
    [400, 'RESPMOD icap://h/scan ICAP/1.0\r\nEncapsulated: res-body=0\r\n\r\n1\r\nab\r\n0\r\n\r\n'],
    [400, 'OPTIONS '.padEnd(70_000, 'x')],
    [404, OPTIONS.replace('scan', 'avscan')],
    [501, OPTIONS.replace('OPTIONS', 'LOG')],
    [505, OPTIONS.replace('ICAP/1.0', 'ICAP/2.0')],
  ])('gets a %s with its cause for bad input', async (status, text) => {
    expect(await say(text)).toMatchObject({ status, fields: { connection: 'close', 'x-error': expect.any(String) } });
  });

  it('leaves nothing behind when it stops early or vanishes', async () => {
    const { total } = await server.history();
    const [early, vanishing] = [server.dial(), server.dial()];
    for (const { socket } of [early, vanishing]) socket.write(unended(Buffer.alloc(MB / 2)));
    await eventually(() => server.spooled().length === 2);
    early.socket.end();
    vanishing.socket.resetAndDestroy();
    expect((await early.answer()).status).toBe(400);
    await eventually(() => server.spooled().length === 0);
    expect((await server.history()).total).toBe(total);
  });

  it('gets a 408 when it stalls, is dropped when it idles, and is turned away past the limit', async () => {
    const strict = await icapServer({ settings: { icapTimeoutMs: 300, icapMaxConnections: 1 } });
    const idle = strict.dial();
    await once(idle.socket, 'connect');
    expect(await strict.outcome('A note.')).toBe('Sallyport.Error.Refused');
    await expect(idle.answer()).rejects.toThrow('ended');
    await eventually(async () => (await strict.outcome(undefined)) === 204);
    await eventually(async () => (await say(unended(EICAR), strict)).status === 408);
  });

  it('that stalls as Squid does is woken, and gets the whole body or a broken connection', async () => {
    const start = Buffer.alloc(65_535, 'A full buffer. ');
    const stall = async (end: Buffer) => {
      const client = server.dial();
      const answer = client.answer();
      client.socket.write(requestOf({ body: start, icap: { Allow: 'trailers' } }).first.subarray(0, -5));
      const head = await eventually(() => client.socket.bytesRead);
      client.socket.write(chunkOf(start));
      await eventually(() => client.socket.bytesRead > head);
      client.socket.write(Buffer.concat([chunkOf(end), Buffer.from('0\r\n\r\n')]));
      return answer.then(
        ({ body }) => body,
        () => client.socket.bytesRead - head,
      );
    };
    const [passed, stopped] = await Promise.all([stall(start), stall(EICAR)]);
    expect(Buffer.concat([start, start, start]).equals(passed as Buffer)).toBe(true);
    expect(stopped).toBe('1\r\nA\r\n'.length);
  });

  it('is answered at shutdown if it has begun', async () => {
    const stopping = await icapServer({ dataDir: puppetDataDir() });
    const held = latch();
    const idle = stopping.dial();
    const answer = stopping.ask(held.text);
    await held.entered();
    const stopped = stopping.stop();
    await expect(idle.answer()).rejects.toThrow('ended');
    held.open();
    expect(await answer).toMatchObject({ status: 204, fields: { connection: 'close' } });
    await stopped;
  });
});

describe('a verdict', () => {
  it.each([
    [finding('malware', 'low'), 204],
    [finding('malware', 'medium'), 'Heuristics.Sallyport.ordered'],
    ['!incomplete', 'Heuristics.Encrypted.Sallyport'],
    ['!throw', 'Sallyport.Error.ScanFailed'],
  ])('on %s is %s', async (content, outcome) => {
    expect(await server.outcome(content)).toBe(outcome);
  });

  it('of Review passes under icapReview, and a failure does not', async () => {
    const lenient = await icapServer({ dataDir: puppetDataDir(), settings: { icapReview: 'allow' } });
    expect(await lenient.outcome(finding('malware', 'medium'))).toBe(204);
    expect(await lenient.outcome('!throw')).toBe('Sallyport.Error.ScanFailed');
  });

  it('is in history with the client and the URL, and without its secrets', async () => {
    const url = 'https://ann:hunter2@files.example/a;jsessionid=hunter2/r%C3%A9sum%C3%A9.txt?token=hunter2#hunter2';
    const icap = { Allow: 204, 'X-Client-IP': '::ffff:192.0.2.7' };
    const place = 'https://files.example/a/r%C3%A9sum%C3%A9.txt';
    await server.ask('Down.', { url, icap });
    await server.ask('Up.', { url, icap, method: 'REQMOD' });
    const { body: page } = await server.ask(EICAR, { url, icap: { 'X-Client-IP': 'unknown' } });
    const { scans } = await server.history();
    expect(scans.slice(0, 3)).toMatchObject([
      { origin: 'icap', filename: 'résumé.txt', address: '127.0.0.1', source: place, destination: null },
      { address: '192.0.2.7', source: '192.0.2.7', destination: place },
      { address: '192.0.2.7', source: place, destination: '192.0.2.7' },
    ]);
    expect(JSON.stringify([scans, server.logs, String(page)])).not.toContain('hunter2');
  });

  it("keeps a file's name as text", async () => {
    const http = {
      'Content-Disposition':
        "attachment; filename=a; filename*=UTF-8''..%2F%3Cimg%20src%3Dx%3E%0D%0AX%3A%20%E2%82%AC.com",
    };
    const { httpHead, body } = await server.ask(EICAR, { http });
    expect(String(body)).toContain('&lt;img src=x&gt;\ufffd\ufffdX: €.com');
    expect(httpHead + body).not.toContain('<img');
  });

  it('stops a blocked address, whatever it asks for', async () => {
    await server.admin.post('/api/blocked-ips', { ip: '198.51.100.0/24' });
    const icap = { Allow: 204, 'X-Client-IP': '198.51.100.9' };
    for (const body of [undefined, 'A note.'])
      expect(String((await server.ask(body, { icap })).body)).toContain('has blocked');
  });
});

describe('a body past the size limit', () => {
  const TOO_LARGE = 'Sallyport.Error.TooLarge';
  const stated = { http: { 'Content-Length': OVERSIZED.length }, preview: 100 };

  it("is stopped at Squid's preview when it says its size, and the connection goes on", async () => {
    const client = server.dial();
    client.socket.write(requestOf({ ...stated, icap: { Allow: 'trailers' }, body: OVERSIZED }).first);
    const { fields, body } = await client.answer();
    const [{ scanId, threatLevel }] = (await server.history()).scans;
    expect([fields['x-virus-id'], threatLevel, String(body)]).toEqual([
      TOO_LARGE,
      'Error',
      expect.stringContaining(scanId),
    ]);
    expect((await client.send(requestOf({ preview: 0 }))).status).toBe(204);
  });

  it('is stopped although it never ends, or is small until it is decoded', async () => {
    const endless = Buffer.concat([unended(EICAR), chunkOf(OVERSIZED)]);
    expect((await say(endless)).fields).toMatchObject({ 'x-virus-id': TOO_LARGE, connection: 'close' });
    expect(await server.outcome(gzipSync(OVERSIZED), { http: { 'Content-Encoding': 'gzip' } })).toBe(TOO_LARGE);
    expect(await server.outcome(OVERSIZED.subarray(0, MB))).toBe(204);
    await eventually(() => server.spooled().length === 0);
  });

  it('passes whole in monitor mode, as does all else', async () => {
    await server.setProfile({ mode: 'monitor' });
    for (const exchange of [{}, stated]) expect(await server.outcome(OVERSIZED, exchange)).toBe(204);
    for (const http of [{}, stated.http]) {
      expect((await server.ask(OVERSIZED, { http, icap: {} })).body.equals(OVERSIZED)).toBe(true);
    }
    for (const body of ['!throw', EICAR]) expect(await server.outcome(body)).toBe(204);
    expect((await server.history()).scans[0]).toMatchObject({ threatLevel: 'Malicious', actionIfEnforced: 'Block' });
  });
});
