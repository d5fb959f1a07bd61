// The ICAP listener under c-icap-client and behind Squid. Each is told of the test's own ports alone.
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { freePort } from '../../bench/free-port.js';
import { startPeer } from '../../bench/peer-process.js';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { MB } from '../../src/base/units.js';
import { zip } from '../support/archives.js';
import { EICAR } from '../support/eicar.js';
import { icapServer } from '../support/icap.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const run = promisify(execFile);
const ours = (path: string) => readFileSync(join(PACKAGE_ROOT, path));
const LARGE = randomBytes(3 * MB);
const OVERSIZED = Buffer.alloc(6 * MB, 'Past the limit. ');
const ZIP = zip({ 'eicar.com': EICAR });
const files = temporaryFolder({
  'note.txt': 'A note.',
  'large.bin': LARGE,
  'eicar.zip': ZIP,
  'oversized.txt': OVERSIZED,
});

let server: Awaited<ReturnType<typeof icapServer>>;
beforeAll(async () => {
  server = await icapServer({ engines: 'all' });
  await server.admin.put('/api/plans/appliance', { maxFileSizeMb: 4 });
  await server.appliance.pool.ready();
});

describe('c-icap-client', () => {
  async function client(...flags: string[]) {
    const output = join(temporaryFolder(), 'answer');
    const target = ['-i', '127.0.0.1', '-p', String(server.port), '-s', 'scan', '-v', '-o', output];
    const { stdout, stderr } = await run('c-icap-client', [...target, ...flags], { cwd: files });
    return { said: stdout + stderr, body: () => readFileSync(output) };
  }

  it('reads the options', async () => {
    expect((await client()).said).toMatch(/Allow 204: Yes.*Preview: 4096.*Keep alive: Yes/s);
  });

  it.each([[[]], [['-nopreview']], [['-req', 'http://files.example/up']], [['-resp', 'http://files.example/a']]])(
    'is told what passes and what does not, with %j',
    async (flags) => {
      for (const name of ['note.txt', 'large.bin'])
        expect((await client('-f', name, ...flags)).said).toContain('ICAP/1.0 204');
      expect((await client('-f', 'large.bin', '-no204', ...flags)).body().equals(LARGE)).toBe(true);
      const { said, body } = await client('-f', 'eicar.zip', ...flags);
      expect(said).toMatch(/X-Infection-Found: Type=0; Resolution=2; Threat=EICAR.*X-Virus-ID: EICAR.*403 Forbidden/s);
      expect(String(body())).toContain((await server.history()).scans[0].scanId);
      expect((await client('-f', 'oversized.txt', ...flags)).said).toContain('X-Virus-ID: Sallyport.Error.TooLarge');
    },
  );
});

const MANUAL = /```squid\n(.*?)```/s.exec(String(ours('docs/icap.md')))![1]!;

async function startSquid(lines: string) {
  const port = await freePort();
  const own = [
    `http_port 127.0.0.1:${port}`,
    'http_access allow all',
    'visible_hostname test',
    'cache deny all',
    'shutdown_lifetime 0 seconds',
  ];
  const quiet = [
    'pid_filename none',
    'access_log none',
    'cache_log /dev/null',
    'pinger_enable off',
    'netdb_filename none',
  ];
  const all = [...own, ...quiet, lines.replaceAll(':1344', `:${server.port}`)];
  const config = join(temporaryFolder({ 'squid.conf': all.join('\n') }), 'squid.conf');
  atEnd((await startPeer('squid', ['-N', '-n', `test${port}`, '-f', config], port)).stop);
  return `http://127.0.0.1:${port}`;
}

describe('Squid, set up as the manual says', () => {
  const recording = execFileSync('ffmpeg', ['-v', 'error', '-f', 'lavfi', '-i', 'testsrc=d=2', '-f', 'matroska', '-']);
  const script = ours('node_modules/axe-core/axe.min.js');
  const zstd = (input: Buffer) => execFileSync('zstd', ['-c'], { input });
  const typed = (type: string, more = {}) => ({ 'Content-Type': type, ...more });
  type Resource = [body: Buffer | string, headers?: object, status?: number];
  const ORDINARY: Record<string, Resource> = {
    '/': [
      brotliCompressSync(ours('dist/web/index.html')),
      typed('text/html; charset=utf-8', { 'Content-Encoding': 'br' }),
    ],
    '/axe.min.js': [zstd(script), typed('text/javascript', { 'Content-Encoding': 'zstd' })],
    '/api/package': [gzipSync(ours('package.json')), typed('application/json', { 'Content-Encoding': 'gzip' })],
    '/inter.woff2': [
      ours('node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2'),
      typed('font/woff2'),
    ],
    '/thumbnail.php': [ours('docs/dashboard.png'), typed('image/png')],
    '/film.mkv': [
      recording.subarray(0, 3000),
      typed('video/x-matroska', { 'Content-Length': 3000, 'Content-Range': `bytes 0-2999/${recording.length}` }),
      206,
    ],
    '/large.bin': [LARGE, { 'Content-Length': LARGE.length }],
    '/empty': ['', { 'Content-Length': 0 }],
    '/empty-chunked': [''],
    '/beacon': ['', {}, 204],
    '/moved.pdf': ['<html><a href="/">Moved</a></html>', typed('text/html', { Location: '/' }), 302],
    '/events': [OVERSIZED, typed('text/event-stream')],
  };
  const STOPPED: Record<string, Resource> = {
    '/eicar.com': [EICAR, { 'Content-Length': EICAR.length }],
    '/eicar.zip': [zstd(ZIP), { 'Content-Encoding': 'zstd' }],
    '/late.bin': [Buffer.concat([LARGE, ZIP])],
    '/oversized': [OVERSIZED, { 'Content-Length': OVERSIZED.length }],
    '/oversized-chunked': [OVERSIZED],
  };
  const uploads: Buffer[] = [];
  let site: string;
  let proxy: string;

  beforeAll(async () => {
    const origin = createServer(async (request, response) => {
      if (request.method === 'POST') uploads.push(await buffer(request));
      const [body, headers, status = 200] = { ...ORDINARY, ...STOPPED }[request.url!.split('?')[0]!] ?? ['Thanks.'];
      response.writeHead(status, { ...headers }).end(body);
    });
    await once(origin.listen(0, '127.0.0.1'), 'listening');
    atEnd(() => origin.close());
    site = `http://127.0.0.1:${(origin.address() as AddressInfo).port}`;
    proxy = await startSquid(MANUAL);
  });

  async function curl(path: string, ...flags: string[]) {
    const all = ['-sS', '--max-time', '30', '--noproxy', '', '-x', proxy, '-w', '%{http_code}', ...flags, site + path];
    const { stdout } = await run('curl', all, { cwd: files, encoding: 'buffer', maxBuffer: 16 * MB });
    return { status: Number(stdout.subarray(-3)), body: stdout.subarray(0, -3) };
  }

  it.each(Object.keys(ORDINARY))('delivers %s unchanged', async (path) => {
    const [body, , status = 200] = ORDINARY[path]!;
    const answer = await curl(path, ...(status === 206 ? ['--range', '0-2999'] : []));
    expect([answer.status, answer.body.equals(Buffer.from(body))]).toEqual([status, true]);
  });

  it.each(Object.keys(STOPPED))('shows a page in place of %s', async (path) => {
    const { status, body } = await curl(`${path}?key=secret`);
    const [scan] = (await server.history()).scans;
    expect([status, String(body)]).toEqual([403, expect.stringContaining(scan.scanId)]);
    expect(scan).toMatchObject({ origin: 'icap', address: '127.0.0.1', source: site + path });
  });

  it('lets HEAD and a tunnel through', async () => {
    expect((await curl('/oversized', '--head')).status).toBe(200);
    expect((await curl('/empty', '--proxytunnel')).status).toBe(200);
  });

  it('sends on clean uploads alone', async () => {
    for (const name of ['eicar.zip', 'oversized.txt']) {
      expect((await curl('/up', '-F', 'a=@note.txt', '-F', `b=@${name}`)).status).toBe(403);
      expect((await curl('/up', '--data-binary', `@${name}`)).status).toBe(403);
    }
    expect(uploads).toEqual([]);
    expect((await curl('/up', '-F', 'title=Holiday', '-F', 'a=@large.bin')).status).toBe(200);
    expect((await curl('/up', '-d', 'user=ann&password=hunter2')).status).toBe(200);
    expect([uploads[0]!.includes(LARGE), String(uploads[1])]).toEqual([true, 'user=ann&password=hunter2']);
  });

  it('gets a large download through, and never a bad one, without the delay pool', async () => {
    const plain = ['-x', await startSquid(MANUAL.replace(/^delay_.*/gm, ''))];
    const [good, bad] = await Promise.all([
      curl('/large.bin', ...plain),
      curl('/late.bin', ...plain).catch((error) => error),
    ]);
    expect(good.body.equals(LARGE)).toBe(true);
    // Squid does not always stall. When it does, curl sees a transfer that is cut short.
    if (bad instanceof Error)
      expect(bad).toMatchObject({ code: 18, stdout: expect.toSatisfy(({ length }) => length < 100) });
    else expect(bad.status).toBe(403);
  });

  it('delivers even an oversized download in monitor mode', async () => {
    await server.setProfile({ mode: 'monitor' });
    for (const path of Object.keys(STOPPED))
      expect((await curl(path)).body.equals(STOPPED[path]![0] as Buffer)).toBe(true);
  });
});
