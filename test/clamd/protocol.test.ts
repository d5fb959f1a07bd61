import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { REFUSED_COMMANDS } from '../../src/server/clamd/commands.js';
import { MAX_SCANS_PER_SESSION } from '../../src/server/clamd/conversation.js';
import { chunk, dial, instream, joined, lengthOf, listeningServer, talk } from '../support/clamd.js';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { finding, latch, puppetDataDir } from '../support/puppet.js';

const OK = 'stream: OK\0';
const FOUND = 'stream: EICAR_Test_File FOUND';
const LARGE = Buffer.alloc(MB, 'Long enough to be spooled. ');

let server: Awaited<ReturnType<typeof listeningServer>>;
beforeAll(async () => {
  server = await listeningServer({ dataDir: puppetDataDir(), settings: { threads: 2 } });
});

const say = (...parts: (string | Uint8Array)[]) => talk(server.address, ...parts);
const spooled = () => readdirSync(join(server.dataDir, 'spool'));
const history = async () => (await server.admin.get('/api/account/history')).body;

describe.each([
  ['z', '\0', '\0'],
  ['n', '\n', '\n'],
  ['', '\n', '\n'],
])('the framing %j', (prefix, end, replyEnd) => {
  const framed = (name: string) => prefix + name + end;

  it('serves each command', async () => {
    expect(await say(framed('PING'))).toBe(`PONG${replyEnd}`);
    const version = await say(framed('VERSION'));
    expect(version).toMatch(/^ClamAV \d+\.\d+\.\d+-sallyport-[^/]+\/0\/Thu Jan {2}1 00:00:00 1970.$/s);
    expect(await say(framed('VERSIONCOMMANDS'))).toBe(
      `${version.slice(0, -1)}| COMMANDS: PING VERSION VERSIONCOMMANDS INSTREAM IDSESSION END FILDES SCAN CONTSCAN MULTISCAN ALLMATCHSCAN${replyEnd}`,
    );
    expect(await say(instream(EICAR, framed('INSTREAM')))).toBe(FOUND + replyEnd);
    expect(await say(instream('', framed('INSTREAM')))).toBe(`stream: OK${replyEnd}`);
  });

  it('serves a session that arrives in one packet', async () => {
    const scan = instream(EICAR, framed('INSTREAM'));
    expect(await say(framed('IDSESSION'), framed('PING'), scan, framed('END'))).toBe(
      `1: PONG${replyEnd}2: ${FOUND}${replyEnd}`,
    );
  });

  it('refuses what it does not serve, with the reason', async () => {
    for (const name of ['SCAN', 'CONTSCAN', 'MULTISCAN', 'ALLMATCHSCAN']) {
      expect(await say(framed(`${name} ${server.dataDir}`))).toMatch(/^\S+: .* clamdFolders.*--stream does\. ERROR.$/s);
    }
    expect(await say(framed('FILDES'))).toMatch(/^FILDES: Only a Unix socket .* ERROR.$/s);
    for (const [name, reason] of REFUSED_COMMANDS) {
      expect(await say(framed(name))).toBe(`${name}: ${reason} ERROR${replyEnd}`);
    }
  });
});

describe('a client', () => {
  it('may send a bare command with no terminator', async () => {
    expect(await say('PING')).toBe('PONG\n');
    expect(await say('VERSION')).toMatch(/^ClamAV [^|]+\n$/);
    expect(await say('VERSIONCOMMANDS')).toContain('| COMMANDS: ');
    expect(await say('SCAN /a/path')).toContain('--stream');
  });

  it('must say where a bare INSTREAM ends', async () => {
    for (const command of ['INSTREAM', 'INSTREAM\0']) {
      expect(await say(instream(EICAR, command))).toMatch(/^INSTREAM: Send zINSTREAM .* ERROR\n$/);
    }
  });

  it('may send a byte at a time', async () => {
    const line = await dial(server.address);
    const wire = joined('zINSTREAM\0', chunk(EICAR.subarray(0, 30)), chunk(EICAR.subarray(30)), lengthOf(0));
    for (const byte of wire) await line.send(Buffer.of(byte));
    expect(await line.closed).toBe(`${FOUND}\0`);
  });

  it('may close its half before the reply', async () => {
    const line = await dial(server.address);
    line.socket.end(joined('zIDSESSION\0', instream(LARGE)));
    expect(await line.closed).toBe(`1: ${OK}`);
    expect(spooled()).toEqual([]);
  });

  it('gets an error for a stream that stops early, which leaves nothing behind', async () => {
    const { total } = await history();
    const line = await dial(server.address);
    line.socket.end(joined('zINSTREAM\0', chunk(LARGE)));
    expect(await line.closed).toBe('stream: The stream ended before its chunk of length 0. ERROR\0');
    expect(spooled()).toEqual([]);
    expect((await history()).total).toBe(total);
  });

  it('leaves nothing behind when it vanishes in a stream or a scan', async () => {
    const { text, entered, open } = latch();
    const [sending, waiting] = [await dial(server.address), await dial(server.address)];
    await sending.send('zINSTREAM\0', chunk(LARGE));
    await waiting.send(instream(joined(text, LARGE)));
    await entered();
    await eventually(() => spooled().length === 2);
    for (const { socket } of [sending, waiting]) socket.resetAndDestroy();
    await eventually(() => spooled().length === 1);
    open();
    await eventually(() => spooled().length === 0);
    expect(await server.scan('still here')).toBe(OK);
  });
});

describe('a session', () => {
  it('answers each command under its number, as its scan ends', async () => {
    const { text, open } = latch();
    const line = await dial(server.address);
    await line.send('zIDSESSION\0', instream(text), 'zSCAN /a/path\0', instream(EICAR, 'nINSTREAM\n'), 'zEND\0');
    await line.heard('3: ');
    open();
    expect(await line.closed).toMatch(new RegExp(`^2: /a/path: [^\0]+ ERROR\x003: ${FOUND}\n1: ${OK}$`));
  });

  it('is held back while it has too many scans under way', async () => {
    const { text, open } = latch();
    const line = await dial(server.address);
    const scans = Array.from({ length: 2 * MAX_SCANS_PER_SESSION }, (_, index) => instream(text + index));
    await line.send('zIDSESSION\0', ...scans, 'zPING\0zEND\0');
    await eventually(() => server.appliance.pool.load >= MAX_SCANS_PER_SESSION);
    await history();
    expect([server.appliance.pool.load, line.received()]).toEqual([MAX_SCANS_PER_SESSION, '']);
    open();
    expect((await line.closed).split('\0').toSorted()).toEqual(
      ['', ...scans.map((_, index) => `${index + 1}: stream: OK`), `${scans.length + 1}: PONG`].toSorted(),
    );
  });
});

describe('a verdict', () => {
  it.each([
    ['Informational', finding('malware', 'low'), 'OK'],
    ['Suspicious', finding('malware', 'medium'), 'Heuristics.Sallyport.ordered FOUND'],
    ['Malicious', finding('malware', 'critical', 'definite'), 'ordered FOUND'],
    ['Risky', finding('tool-call', 'high'), 'ordered FOUND'],
    ['encrypted', '!incomplete', 'Heuristics.Encrypted.Sallyport FOUND'],
  ])('%s', async (_level, content, reply) => {
    expect(await server.scan(content)).toBe(`stream: ${reply}\0`);
  });

  it('is in history, with its origin, and is charged', async () => {
    const used = async () => (await server.admin.get('/api/account/usage')).body.scans_used;
    const before = await used();
    await server.scan(EICAR);
    expect((await history()).scans[0]).toMatchObject({ origin: 'clamd', filename: 'stream', threatLevel: 'Malicious' });
    expect(await used()).toBe(before + 1);
  });

  it('is given on the connection for a file that HTTP would defer', async () => {
    expect(await server.scan(joined(finding('malware', 'critical', 'definite'), Buffer.alloc(26 * MB, '\n')))).toBe(
      'stream: ordered FOUND\0',
    );
  });

  it.each(['!throw', '!exit'])('is an error after %s, with the id of the record', async (order) => {
    const reply = await server.scan(order);
    const [{ scanId }] = (await history()).scans;
    expect(reply).toBe(`stream: The scan failed. History has the cause under ${scanId}. ERROR\0`);
  });
});
