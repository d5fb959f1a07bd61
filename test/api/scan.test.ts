import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { decodeBase64 } from '../../src/scans/payload.js';
import { scanResultSchema } from '../../src/scans/result-schema.js';
import { tar, zip } from '../support/archives.js';
import { type Client, eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { finding, latch, puppetDataDir } from '../support/puppet.js';
import { testServer } from '../support/server.js';

let server: Awaited<ReturnType<typeof testServer>>;
let admin: Client;
beforeAll(async () => {
  server = await testServer({ dataDir: puppetDataDir() });
  admin = server.admin;
});

const spooled = () => readdirSync(join(server.dataDir, 'spool'));
const scansUsed = async (client: Client) => (await client.get('/api/account/usage')).body.scans_used;
const MULTIPART = { 'content-type': 'multipart/form-data; boundary=b' };
const filePart = (content: string, disposition = 'filename="a.txt"') =>
  `--b\r\nContent-Disposition: form-data; name="file"; ${disposition}\r\n\r\n${content}`;

describe('an upload', () => {
  it('gets a whole result', async () => {
    const { status, body, headers } = await admin.scan('hello', {
      name: 'a.txt',
      headers: { 'x-request-id': 'my id/1' },
    });
    expect(status).toBe(200);
    expect(scanResultSchema.strict().parse(body)).toMatchObject({
      requestId: 'my id/1',
      name: 'a.txt',
      hash: hash('sha256', 'hello'),
      size: 5,
      contentType: 'text/plain',
      scanType: 'file',
      findings: [],
      safetyScore: {
        score: 100,
        threatLevel: 'Clean',
        primaryThreat: 'No threats detected',
        recommendedAction: 'Allow',
        coverage: 'partial',
      },
    });
    expect(body.safetyScore.enginesUsed).toContain('signatures');
    expect(body.safetyScore.enginesUsed).not.toContain('archives');
    expect(Math.abs(body.timestamp - Date.now() / 1000)).toBeLessThan(3600);
    expect(headers.get('x-request-id')).toBe('my id/1');
  });

  it('gets a request id of ours when its own is unusable', async () => {
    const { body } = await admin.scan('hello', { headers: { 'x-request-id': 'x'.repeat(129) } });
    expect(body.requestId).toMatch(/^[\da-f-]{36}$/);
  });

  it.each([
    ['bare', EICAR],
    ['three archives deep', zip({ 'a.tar.gz': gzipSync(tar({ 'b.zip': zip({ 'test.com': EICAR }) })) })],
  ])('of EICAR, %s, is blocked', async (_name, content) => {
    expect((await admin.scan(content)).body.safetyScore).toMatchObject({
      threatLevel: 'Malicious',
      recommendedAction: 'Block',
    });
  });

  it('that is empty gets a verdict', async () => {
    expect((await admin.scan('')).body).toMatchObject({ size: 0, safetyScore: { recommendedAction: 'Allow' } });
  });

  it.each(['Отчёт 報告.txt', 'résumé "final".txt', "it's 100%25 😀.txt"])('keeps the name %s', async (name) => {
    const { body } = await admin.scan('hello', { name });
    expect(body.name).toBe(name);
    expect((await admin.get(`/api/account/history/${body.scanId}`)).body.filename).toBe(name);
  });

  it('is scanned at the size limit, and refused one byte past it', async () => {
    const small = await admin.newAccount({ maxFileSizeMb: 1 });
    expect((await small.scan(Buffer.alloc(MB, 'a'))).body.size).toBe(MB);
    for (const size of [MB + 1, 8 * MB]) {
      expect(await small.scan(Buffer.alloc(size, 'a'))).toMatchObject({
        status: 413,
        body: { requestId: expect.any(String) },
      });
    }
    expect(await scansUsed(small)).toBe(1);
    await eventually(() => spooled().length === 0);
  });

  it('takes profile_id before or after the file, and no foreign one', async () => {
    const { id } = await admin.create('/api/profiles', { name: 'PDF', allowedTypes: ['pdf'] });
    const before = `--b\r\nContent-Disposition: form-data; name="profile_id"\r\n\r\n${id}\r\n${filePart('hi')}\r\n--b--\r\n`;
    expect((await admin.send('POST', '/api/scan', before, MULTIPART)).body.profile).toBe('PDF');
    expect((await admin.scan('hi', { fields: { profile_id: id } })).body.profile).toBe('PDF');
    expect((await (await admin.newAccount()).scan('hi', { fields: { profile_id: id } })).status).toBe(404);
  });

  it.each([
    ['ends early', filePart('x'.repeat(MB)), MULTIPART],
    ['has two files', `${filePart('one')}\r\n${filePart('two')}\r\n--b--\r\n`, MULTIPART],
    [
      'has a second file that cannot be read',
      `${filePart('one')}\r\n${filePart('two', 'filename="a"b"')}\r\n--b--\r\n`,
      MULTIPART,
    ],
    ['has its boundary inside the file', `${filePart('one\r\n--boom')}\r\n--b--\r\n`, MULTIPART],
    ['has a file after its end', `${filePart('one')}\r\n--b--\r\n${filePart('two')}\r\n--b--\r\n`, MULTIPART],
    [
      'is in base64',
      `${filePart('b25l', 'filename="a"\r\nContent-Transfer-Encoding: base64')}\r\n--b--\r\n`,
      MULTIPART,
    ],
    ['has no file', '--b--\r\n', MULTIPART],
    ['has a broken part header', '--b\r\n\0\r\n\r\nx\r\n--b--\r\n', MULTIPART],
    ['has no boundary', 'x', { 'content-type': 'multipart/form-data' }],
    ['is not multipart', '{}', { 'content-type': 'application/json' }],
  ])('that %s is 400, costs nothing and leaves nothing', async (_name, body, headers) => {
    const client = await admin.newAccount();
    expect((await client.send('POST', '/api/scan', body, headers)).status).toBe(400);
    expect([await scansUsed(client), spooled()]).toEqual([0, []]);
  });

  it.each(['uploading', 'waiting'])('whose client leaves while %s costs nothing and leaves nothing', async (stage) => {
    const client = await admin.newAccount();
    const held = latch();
    const body = `${filePart(held.text + 'x'.repeat(MB))}\r\n--b--\r\n`;
    const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
    const head = [
      `Authorization: Bearer ${client.key}`,
      `Content-Type: ${MULTIPART['content-type']}`,
      `Content-Length: ${body.length}`,
    ];
    socket.write(`POST /api/scan HTTP/1.1\r\nHost: test\r\n${head.join('\r\n')}\r\nX-Request-ID: ${stage}\r\n\r\n`);
    socket.write(stage === 'uploading' ? body.slice(0, -1000) : body);
    await (stage === 'uploading' ? eventually(() => spooled().length > 0) : held.entered());
    await once(socket.destroy(), 'close');
    await eventually(() => server.logs.some((line) => line.includes(stage) && line.includes('abandoned')));
    held.open();
    await eventually(() => spooled().length === 0);
    expect([await scansUsed(client), (await client.get('/api/account/history')).body.total]).toEqual([0, 0]);
  });
});

describe('a payload', () => {
  const scan = (body: unknown) => admin.post('/api/scan/payload', body);

  it('has its label for a name, or none', async () => {
    expect((await scan({ payload: 'héllo' })).body).toMatchObject({ name: '', size: 6, scanType: 'payload' });
    expect((await scan({ payload: 'x', label: 'note.md' })).body.name).toBe('note.md');
  });

  it('in base64 gets the file engines', async () => {
    const { body } = await scan({ payload: zip({ 'test.com': EICAR }).toString('base64'), encoding: 'base64' });
    expect(body.findings[0]).toMatchObject({ engine: 'signatures', path: 'test.com' });
  });

  it('decodes every usual spelling of base64', () => {
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 200 }), (array) => {
        const bytes = Buffer.from(array);
        const plain = bytes.toString('base64');
        const spellings = [
          plain,
          bytes.toString('base64url'),
          plain.replace(/.{19}/g, '$&\r\n'),
          `data:text/plain;charset=utf-8;base64,${plain}`,
        ];
        for (const spelling of spellings) expect(decodeBase64(spelling)).toEqual(bytes);
      }),
    );
  });

  it.each(['aGVs*G8=', 'aGVsb', 'aGk=aGk=', 'aGVs=', 'héllo'])('that is not base64, as %s, is 400', async (payload) => {
    expect(await scan({ payload, encoding: 'base64' })).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining('not base64') },
    });
  });

  it('is limited by its decoded size, not by its escapes', async () => {
    expect((await scan({ payload: '\u0001'.repeat(10 * MB) })).body.size).toBe(10 * MB);
    expect((await scan({ payload: 'é'.repeat(5 * MB).concat('x') })).status).toBe(413);
  });

  it.each([
    [undefined, 'needs a JSON body'],
    [{}, 'payload: is required'],
    [{ payload: 1 }, 'payload'],
    [{ payload: 'x', encoding: 'hex' }, 'encoding'],
    ['{"payload": my-secret}', 'not valid JSON'],
    ['['.repeat(100_000), 'nests deeper'],
  ])('request that is malformed (%#) is 400, and says why', async (body, cause) => {
    const answer = await scan(body);
    expect([answer.status, answer.body.error]).toEqual([400, expect.stringContaining(cause)]);
    expect(answer.text).not.toContain('my-secret');
  });

  it('reaches neither the disk nor the log', async () => {
    const marker = 'a sentence that must not be kept';
    for (const payload of [marker, `!throw ${marker}`, marker.repeat(50_000)]) await scan({ payload, context: marker });
    const files = readdirSync(server.dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const kept = [...server.logs, ...files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))];
    expect(kept.filter((text) => text.includes(marker))).toHaveLength(0);
  });
});

describe('a profile', () => {
  it('refuses a type by its bytes, records that, and charges nothing', async () => {
    const client = await (await admin.newAccount()).withProfile({ name: 'Zips', allowedTypes: ['zip', 'pdf'] });
    const { status, body } = await client.scan('plain text', { name: 'disguised.pdf' });
    expect(status).toBe(400);
    expect(body).toMatchObject({
      error: expect.stringContaining('text'),
      fileType: 'text',
      profile: 'Zips',
      allowedTypes: ['zip', 'pdf'],
      safetyScore: { threatLevel: 'Rejected', score: 0, recommendedAction: 'Block', enginesUsed: [] },
    });
    expect((await client.get('/api/account/history')).body.scans).toMatchObject([
      { threatLevel: 'Rejected', creditsUsed: 0 },
    ]);
    expect((await client.scan(zip({ 'a.txt': 'only the outer type counts' }))).status).toBe(200);
    expect((await client.post('/api/scan/payload', { payload: 'text is no file' })).status).toBe(200);
  });

  it('hides an engine everywhere without changing the verdict', async () => {
    const client = await admin.withProfile({ hiddenEngines: ['signatures'] });
    const { body } = await client.scan(EICAR);
    expect(body).toMatchObject({
      findings: [],
      safetyScore: { threatLevel: 'Malicious', suppressedEngines: ['signatures'] },
    });
    expect((await client.get(`/api/scan/${body.scanId}`)).text).not.toMatch(/eicar/i);
  });

  it('changes the verdict by disabling an engine or muting a rule', async () => {
    const disabled = (await (await admin.withProfile({ disabledEngines: ['signatures'] })).scan(EICAR)).body
      .safetyScore;
    expect(disabled).toMatchObject({
      recommendedAction: 'Allow',
      coverageNote: expect.stringMatching(/Disabled engines:[^.]*signatures/),
    });
    expect(disabled.enginesUsed).not.toContain('signatures');
    const muted = await admin.withProfile({ mutedRules: ['puppet:ordered'] });
    expect((await muted.scan(finding('malware', 'high'))).body).toMatchObject({
      findings: [],
      safetyScore: { score: 100 },
    });
  });

  it('can block an incomplete scan, which is 200 and charged', async () => {
    const client = await (await admin.newAccount()).withProfile({ onIncomplete: 'block' });
    expect(await client.scan('!incomplete')).toMatchObject({
      status: 200,
      body: {
        error: expect.stringContaining('inner.bin: it is encrypted'),
        safetyScore: { threatLevel: 'Rejected', score: 0 },
      },
    });
    expect(await scansUsed(client)).toBe(1);
  });

  it("sets an engine's options, within what the engine allows", async () => {
    const client = await admin.withProfile({ engineOptions: { puppet: { level: 7 } } });
    expect((await client.scan('!option')).body.safetyScore.coverageNote).toContain('level 7');
    expect((await admin.scan('!option')).body.safetyScore.coverageNote).toContain('level 1');
    for (const [settings, cause] of [
      [{ engineOptions: { puppet: { level: 10 } } }, 'at most 9'],
      [{ engineOptions: { puppet: { target: 'there' } } }, 'only the operator'],
      [{ disabledEngines: ['pupet'] }, 'no engine "pupet"'],
      [{ scanTxt: true }, 'scanTxt'],
    ] as const) {
      expect(await admin.post('/api/profiles', { name: 'Bad', ...settings })).toMatchObject({
        status: 400,
        body: { error: expect.stringContaining(cause) },
      });
    }
  });
});

it("lets one account allow a hash, at any depth, and nobody else's verdict changes", async () => {
  const client = await admin.newAccount();
  const archive = zip({ 'test.com': EICAR });
  const action = async (caller: Client) => (await caller.scan(archive)).body.safetyScore.recommendedAction;
  const member = (await client.scan(archive)).body.findings[0].hash;
  await client.create('/api/allowed-hashes', { hash: member.toUpperCase(), reason: 'A test file' });
  expect([await action(client), await action(admin)]).toEqual(['Allow', 'Block']);
  await client.delete(`/api/allowed-hashes/${member}`);
  expect(await action(client)).toBe('Block');
});

it('caches a complete scan of a file for its account and name, and still charges for it', async () => {
  const client = await admin.newAccount();
  const counter = latch();
  counter.open();
  const ids = [(await client.scan(counter.text)).body.scanId, (await client.scan(counter.text)).body.scanId];
  expect([counter.entries(), new Set(ids).size, await scansUsed(client)]).toEqual([1, 2, 2]);
  await client.scan(counter.text, { name: 'another' });
  await admin.scan(counter.text);
  expect(counter.entries()).toBe(3);
  for (let n = 0; n < 2; n++) await client.post('/api/scan/payload', { payload: counter.text });
  expect(counter.entries()).toBe(5);
  await admin.patch('/api/engines/puppet', { options: { target: 'there' } });
  await client.scan(counter.text);
  expect(counter.entries()).toBe(6);
});

it('pages and filters history, newest first, within the account', async () => {
  const client = await admin.newAccount();
  for (const name of ['first.txt', 'second.txt', '100%.txt']) await client.scan(name, { name });
  const { scanId } = (await client.scan(EICAR, { name: 'last.com' })).body;
  const names = async (query: string) =>
    (await client.get(`/api/account/history?${query}`)).body.scans.map((scan: any) => scan.filename);
  expect(await names('limit=3')).toEqual(['last.com', '100%.txt', 'second.txt']);
  expect(await names('limit=3&page=2')).toEqual(['first.txt']);
  expect([
    await names('action=Block'),
    await names('search=%25'),
    await names(`search=${hash('sha256', 'first.txt')}`),
  ]).toEqual([['last.com'], ['100%.txt'], ['first.txt']]);
  const { body } = await client.get('/api/account/history?limit=500');
  expect(body).toMatchObject({ page: 1, limit: 100, total: 4 });
  expect(body.scans[0]).not.toHaveProperty('result');
  expect((await client.get('/api/account/history?page=0')).status).toBe(400);
  for (const path of [`/api/scan/${scanId}`, `/api/account/history/${scanId}`]) {
    expect((await client.get(path)).body).toMatchObject({ ...body.scans[0], result: { scanId } });
    expect((await admin.get(path)).status).toBe(404);
  }
});
