// The listener beside Debian's clamd, and under real clients. Each is told of the test's own port or socket alone.
import { execFile } from 'node:child_process';
import { createReadStream, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import NodeClam from 'clamscan';
import { beforeAll, describe, expect, it } from 'vitest';
import { startCIcap } from '../../bench/icap/c-icap.js';
import { IcapClient, requestOf } from '../../bench/icap/client.js';
import { MB } from '../../src/base/units.js';
import { zip } from '../support/archives.js';
import { instream, joined, lengthOf, listeningServer, realClamd, signature, talk } from '../support/clamd.js';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const NAME = 'EICAR_Test_File';
const files = temporaryFolder({
  'inbox/note.txt': 'An ordinary note.',
  'inbox/large.bin': Buffer.alloc(MB, 'Spooled, and at the limit. '),
  'inbox/eicar.com': EICAR,
  'inbox/deeper/eicar.zip': zip({ 'eicar.com': EICAR }),
  'cut.zip': zip({ 'note.txt': 'An ordinary note. '.repeat(50) }).subarray(0, 45),
  'oversized.bin': Buffer.alloc(4 * MB),
  ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`many/${n}.txt`, n % 10 ? `Note ${n}` : EICAR])),
});
const unlisted = temporaryFolder({ 'eicar.com': EICAR });
const socket = join(temporaryFolder(), 'clamd.sock');

const FOUND_IN_INBOX = { code: 1, lines: [`inbox/deeper/eicar.zip: ${NAME} FOUND`, `inbox/eicar.com: ${NAME} FOUND`] };

/** The server runs in this process. */
const holdsTestFiles = () =>
  readdirSync('/proc/self/fd').some((fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`).startsWith(files);
    } catch {
      return false;
    }
  });

let server: Awaited<ReturnType<typeof listeningServer>>;
const port = () => Number(server.address.split(':')[1]);

beforeAll(async () => {
  server = await listeningServer({ settings: { clamdSocket: socket, clamdFolders: [files] } });
  await server.admin.put('/api/plans/appliance', { maxFileSizeMb: 1 });
});

it("answers byte for byte as clamd does, but for a signature's name", async () => {
  const clamd = await realClamd({ 'test.ndb': signature(NAME, EICAR) }, { StreamMaxLength: '1M' });
  const requests = [
    ...['PING', 'PING\n', 'PING\0', 'PING\r\n', 'nPING\n', 'nPING\r\n', 'zPING\0', 'zPING\0zPING\0'],
    ...['ping\n', 'PINGS', 'zPING now\0', 'zNONSENSE\0', '\n', 'z\0', 'zEND\0', 'END'],
    ...['zINSTREAM\0', 'nINSTREAM\n'].flatMap((command) => [
      instream('', command),
      instream('An ordinary note.', command),
      instream(Buffer.alloc(MB), command),
      instream(EICAR, command),
      joined(command, lengthOf(MB + 1)),
    ]),
    joined('zIDSESSION\0zPING\0nPING\n', instream(EICAR), 'zEND\0'),
    joined('nIDSESSION\n', instream('An ordinary note.', 'nINSTREAM\n'), 'nEND\n'),
    joined('zIDSESSION\0zINSTREAM\0', lengthOf(MB + 1)),
    ...['zIDSESSION\0zNONSENSE\0zPING\0', 'zIDSESSION\0zIDSESSION\0', 'zIDSESSION\0zEND\0'],
  ];
  for (const request of requests) {
    const expected = (await talk(clamd.socket, request)).replace('.UNOFFICIAL', '');
    expect(await talk(socket, request), JSON.stringify(String(request).slice(0, 50))).toBe(expected);
  }
});

describe.each([
  ['a port', () => `TCPAddr 127.0.0.1\nTCPSocket ${port()}\n`, ['--no-summary', '--multiscan', '--allmatch']],
  ['a socket', () => `LocalSocket ${socket}\n`, ['--no-summary', '--multiscan']],
])('clamdscan on %s', (transport, target, flagsThatNameFiles) => {
  function clamdscan(args: string[], input?: Buffer) {
    const config = join(temporaryFolder({ 'clamd.conf': target() }), 'clamd.conf');
    return new Promise<{ code: unknown; lines: string[] }>((resolve) => {
      const all = [`--config-file=${config}`, '--no-summary', '--stdout', ...args];
      const child = execFile('clamdscan', all, { cwd: files }, (error, stdout) =>
        resolve({ code: error?.code ?? 0, lines: stdout.replaceAll(`${files}/`, '').trim().split('\n').toSorted() }),
      );
      child.stdin!.on('error', () => {}).end(input);
    });
  }

  it('pings, and shows the version', async () => {
    expect(await clamdscan(['--ping=1'])).toEqual({ code: 0, lines: ['PONG'] });
    expect((await clamdscan(['--version'])).lines).toEqual([expect.stringMatching(/^ClamAV 1\.4\.0-sallyport-/)]);
  });

  it('passes a clean file, and stops a detection and a review', async () => {
    expect(await clamdscan(['--stream', 'inbox/large.bin'])).toEqual({ code: 0, lines: ['inbox/large.bin: OK'] });
    expect(await clamdscan(['--stream', 'inbox/eicar.com', 'cut.zip'])).toEqual({
      code: 1,
      lines: ['cut.zip: Heuristics.Sallyport.Incomplete FOUND', `inbox/eicar.com: ${NAME} FOUND`],
    });
  });

  it('scans standard input', async () => {
    expect(await clamdscan(['--stream', '-'], EICAR)).toEqual({ code: 1, lines: [`stream: ${NAME} FOUND`] });
  });

  it('scans a folder', async () => {
    expect(await clamdscan(['--stream', 'inbox'])).toEqual(FOUND_IN_INBOX);
  });

  it('scans a folder in one session, and pins each verdict on its file', async () => {
    const total = async () => (await server.admin.get('/api/account/history')).body.total;
    const before = await total();
    expect(await clamdscan(['--stream', '--multiscan', 'many'])).toEqual({
      code: 1,
      lines: [0, 10, 20, 30, 40, 50].map((n) => `many/${n}.txt: ${NAME} FOUND`),
    });
    expect(await total()).toBe(before + 60);
  });

  it('fails on a file that is too large', async () => {
    const { code, lines } = await clamdscan(['--stream', 'oversized.bin']);
    expect([code, lines.join('\n')]).toEqual([2, expect.stringContaining('size limit exceeded')]);
  });

  it.each(flagsThatNameFiles)('has listed paths scanned, and no others, with %s', async (flag) => {
    expect(await clamdscan([flag, 'inbox/note.txt'])).toEqual({ code: 0, lines: ['inbox/note.txt: OK'] });
    expect(await clamdscan([flag, 'inbox'])).toEqual(FOUND_IN_INBOX);
    const { code, lines } = await clamdscan([flag, unlisted]);
    expect([code, lines.join('\n')]).toEqual([2, expect.stringContaining('clamdscan --stream')]);
  });

  if (transport !== 'a socket') return;

  it('passes open files from anywhere, and the server closes them', async () => {
    expect(await clamdscan(['--fdpass', 'inbox/large.bin'])).toEqual({ code: 0, lines: ['inbox/large.bin: OK'] });
    expect(await clamdscan(['--fdpass', 'inbox'])).toEqual(FOUND_IN_INBOX);
    expect(await clamdscan(['--fdpass', unlisted])).toEqual({
      code: 1,
      lines: [`${unlisted}/eicar.com: ${NAME} FOUND`],
    });
    const [scan] = (await server.admin.get('/api/account/history')).body.scans;
    expect(scan).toMatchObject({ origin: 'clamd', filename: 'eicar.com', source: `${unlisted}/eicar.com` });
    expect(await clamdscan(['--fdpass', '--multiscan', 'many'])).toEqual({
      code: 1,
      lines: [0, 10, 20, 30, 40, 50].map((n) => `many/${n}.txt: ${NAME} FOUND`),
    });
    expect((await clamdscan(['--fdpass', 'oversized.bin'])).code).toBe(2);
    await eventually(() => !holdsTestFiles());
  });
});

it('refuses a descriptor that is missing or no readable file, and closes those that nothing asks for', async () => {
  const program = `
import os, socket, sys
def ask(command, *descriptors):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(sys.argv[1])
        socket.send_fds(line, [command], descriptors)
        print(line.recv(999).decode().split(": ")[-1].strip("\\0"))
file = os.open(sys.argv[2], os.O_RDONLY)
os.lseek(file, 0, os.SEEK_END)
ask(b"zFILDES\\0", file, file, file)
ask(b"zFILDES\\0\\0")
ask(b"zFILDES\\0\\0", os.pipe()[0])
ask(b"zFILDES\\0\\0", os.open(sys.argv[2], os.O_PATH))
ask(b"zPING\\0", file)`;
  const { stdout } = await promisify(execFile)('python3', ['-c', program, socket, join(files, 'inbox/eicar.com')]);
  expect(stdout.trim().split('\n')).toEqual([
    `${NAME} FOUND`,
    expect.stringMatching(/^No file descriptor .* ERROR$/),
    'It is not a regular file. ERROR',
    'The file cannot be read (EBADF). ERROR',
    'PONG',
  ]);
  await eventually(() => !holdsTestFiles());
});

describe("c-icap's clamd module", () => {
  async function scannerOf(folder: string, ...clamd: string[]) {
    const cIcap = await startCIcap(folder, clamd);
    atEnd(cIcap.stop);
    return async (body: Buffer) => {
      const client = new IcapClient(cIcap.port);
      const request = requestOf({ body, preview: 10, icap: { Allow: 204 } });
      const { status, fields } = await client.send(request).finally(() => client.socket.destroy());
      return fields['x-infection-found'] ?? status;
    };
  }
  const onPort = () => ['ClamdHost 127.0.0.1', `ClamdPort ${port()}`];

  it('passes descriptors on a socket, and listed paths on a port', async () => {
    for (const scan of [
      await scannerOf(temporaryFolder(), `ClamdSocket ${socket}`),
      await scannerOf(files, ...onPort()),
    ]) {
      expect(await scan(Buffer.from('An ordinary note.'))).toBe(204);
      expect(await scan(EICAR)).toContain(`Threat=${NAME}`);
      expect(await scan(Buffer.alloc(2 * MB, 'Too large. '))).toBe(500);
    }
  });

  it('does not take the refusal of a path for clean', async () => {
    expect(await (await scannerOf(temporaryFolder(), ...onPort()))(EICAR)).toBe(500);
  });
});

describe('the npm package clamscan', () => {
  /** With no path to either program, it can run neither, and so reads no config file of the machine's. */
  const clientOf = (target: object) =>
    new NodeClam().init({
      preference: 'clamdscan',
      clamscan: { path: null, active: false },
      clamdscan: { path: null, localFallback: false, bypassTest: false, ...target },
    });
  const onPort = () => clientOf({ host: '127.0.0.1', port: port() });

  it('connects, and scans streams on a port and on a socket', async () => {
    for (const client of [await onPort(), await clientOf({ socket })]) {
      expect(await client.getVersion()).toMatch(/^ClamAV 1\.4\.0-sallyport-/);
      expect(await client.scanStream(Readable.from([EICAR]))).toMatchObject({ isInfected: true, viruses: [NAME] });
      expect(await client.scanStream(createReadStream(join(files, 'inbox/large.bin')))).toMatchObject({
        isInfected: false,
      });
    }
  });

  it('scans files and folders on a port, and on a socket, where it sends their paths', async () => {
    const bad = ['inbox/deeper/eicar.zip', 'inbox/eicar.com'].map((name) => join(files, name));
    for (const client of [await onPort(), await clientOf({ socket }), await clientOf({ socket, multiscan: false })]) {
      expect(await client.isInfected(bad[0])).toMatchObject({ isInfected: true, viruses: [NAME] });
      const { badFiles, goodFiles } = await client.scanDir(join(files, 'inbox'));
      expect([badFiles.toSorted(), goodFiles.length]).toEqual([bad, 2]);
    }
  });

  it('does not take the refusal of a path for clean', async () => {
    const [client, path] = [await clientOf({ socket }), join(unlisted, 'eicar.com')];
    await expect(client.isInfected(path)).rejects.toThrow('clamdFolders');
    expect(await client.scanDir(unlisted)).toMatchObject({ goodFiles: [], errors: { [path]: expect.any(Error) } });
  });

  it('falls back on clamdscan --fdpass for such a path, as it does by default', async () => {
    const configFile = join(temporaryFolder({ 'clamd.conf': `LocalSocket ${socket}\n` }), 'clamd.conf');
    const client = await new NodeClam().init({ clamdscan: { socket, configFile } });
    expect((await client.scanDir(unlisted)).badFiles).toEqual([join(unlisted, 'eicar.com')]);
  });

  it('scans what passes through it', async () => {
    const scanning = (await onPort()).passthrough();
    const result = new Promise((resolve, reject) => scanning.on('scan-complete', resolve).on('error', reject));
    Readable.from([EICAR]).pipe(scanning).resume();
    expect(await result).toMatchObject({ isInfected: true, viruses: [NAME] });
  });

  it('throws on a stream that is too large', async () => {
    const oversized = createReadStream(join(files, 'oversized.bin'));
    await expect((await onPort()).scanStream(oversized)).rejects.toThrow('size limit exceeded');
    oversized.destroy();
  });
});

it("does not pass a file that clamdscan cuts at Debian's StreamMaxLength", async () => {
  const { address } = await listeningServer();
  const folder = temporaryFolder({
    'clamd.conf': `TCPAddr 127.0.0.1\nTCPSocket ${address.split(':')[1]}\nStreamMaxLength 25M\n`,
    'large.bin': joined(Buffer.alloc(26 * MB), zip({ 'eicar.com': EICAR })),
  });
  const scanning = promisify(execFile)('clamdscan', ['-c', 'clamd.conf', '--stream', 'large.bin'], { cwd: folder });
  await expect(scanning).rejects.toMatchObject({ code: 2 });
});
