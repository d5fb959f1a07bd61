// The engine `clamd` against Debian's clamd, which knows only the test's own signatures.
import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { MB } from '../../src/base/units.js';
import { zip } from '../support/archives.js';
import { listeningServer, realClamd, signature, talk } from '../support/clamd.js';
import { eventually } from '../support/client.js';
import { packed, zstd } from '../support/other-archives.js';
import { plainScanner } from '../support/scanner.js';

const KNOWN = 'known-only-to-clamd '.repeat(20);
const UNWANTED = 'unwanted-by-this-site';
const RULE = 'Site.Test.Known.UNOFFICIAL';
const HASHED = Buffer.from('Known to clamd by its hash alone.');
const SIGNATURES = {
  'site.ndb': signature('Site.Test.Known', KNOWN) + signature('PUA.Win.Tool.Test', UNWANTED),
  'site.hdb': `${hash('md5', HASHED)}:${HASHED.length}:Site.Test.Hashed\n`,
};

let clamd: Awaited<ReturnType<typeof realClamd>>;
beforeAll(async () => {
  const limits = { StreamMaxLength: '2M', MaxFileSize: '1M', MaxRecursion: 3 };
  clamd = await realClamd(SIGNATURES, { ...limits, DetectPUA: 'yes', AlertEncrypted: 'yes', AlertExceedsMax: 'yes' });
});

const scannerWith = (options: object = {}, engines = ['clamd']) =>
  plainScanner({ engines, options: { clamd: { address: clamd.address, ...options } } });

it('reports what clamd finds, on a port or a socket', async () => {
  for (const address of [clamd.address, clamd.socket]) {
    const scanner = await scannerWith({ address });
    for (const clean of ['', 'An ordinary note.']) {
      expect((await scanner.file(clean)).safetyScore).toMatchObject({ threatLevel: 'Clean', enginesUsed: ['clamd'] });
    }
    expect(await scanner.file(zip({ 'inner.txt': KNOWN }))).toMatchObject({
      safetyScore: { threatLevel: 'Malicious' },
      findings: [{ engine: 'clamd', rule: RULE, basis: 'definite', details: { version: clamd.version } }],
    });
  }
});

it('asks for a review of an unwanted application', async () => {
  expect(await (await scannerWith()).file(UNWANTED)).toMatchObject({
    safetyScore: { recommendedAction: 'Review' },
    findings: [{ rule: 'PUA.Win.Tool.Test.UNOFFICIAL', basis: 'heuristic' }],
  });
});

it('is incomplete where clamd says that it could not look', async () => {
  const scanner = await scannerWith();
  const nested = [1, 2, 3, 4, 5].reduce<Buffer>((inner) => zip({ 'inner.zip': inner }), Buffer.from(KNOWN));
  const locked = await packed({ 'inner.txt': KNOWN }, '-tzip', '-psecret');
  for (const [content, name] of [
    [nested, 'Heuristics.Limits.Exceeded'],
    [locked, 'Heuristics.Encrypted.Zip'],
  ] as const) {
    expect(await scanner.file(content)).toMatchObject({
      safetyScore: { recommendedAction: 'Review' },
      findings: [],
      incomplete: [{ reason: expect.stringContaining(name) }],
    });
  }
});

it("does not pass what is beyond clamd's size limits", async () => {
  const withheld = await (await scannerWith({ maxFileMb: 1 })).file(Buffer.alloc(MB + 1));
  expect(withheld.incomplete).toEqual([{ path: '', reason: 'it is larger than the 1 MB that clamd takes' }]);
  const refused = await (await scannerWith()).file(Buffer.alloc(3 * MB), '', { onIncomplete: 'allow' });
  expect(refused).toMatchObject({
    safetyScore: { recommendedAction: 'Review' },
    incomplete: [{ failed: true, reason: expect.stringMatching(/size limit exceeded|StreamMaxLength/) }],
  });
});

it('sends the members of a container that clamd cannot open, when told to', async () => {
  const container = zstd(HASHED);
  const scanner = await scannerWith({}, ['clamd', 'archives']);
  const pathsWith = async (members: boolean) =>
    (await scanner.file(container, 'inner.txt.zst', { engineOptions: { clamd: { members } } })).findings.map(
      (it) => it.path,
    );
  expect(await pathsWith(false)).toEqual([]);
  expect(await pathsWith(true)).toEqual(['inner.txt']);
});

it('sends a payload only when told to', async () => {
  expect((await (await scannerWith()).payload(KNOWN)).safetyScore.enginesUsed).toEqual([]);
  expect((await (await scannerWith({ payloads: true })).payload(KNOWN)).safetyScore.primaryThreat).toBe(RULE);
});

it("stands behind the listener, follows clamd's updates at once, and fails when clamd is gone", async () => {
  const own = await realClamd(SIGNATURES);
  const server = await listeningServer({ engines: ['signatures', 'clamd'] });
  expect(await server.scan(KNOWN)).toBe('stream: OK\0');
  const switchedOn = await server.admin.patch('/api/engines/clamd', {
    enabled: true,
    options: { address: own.socket },
  });
  expect(switchedOn.body.state).toBe('ready');
  expect(await server.scan(KNOWN)).toBe(`stream: ${RULE} FOUND\0`);

  const fresh = 'not known until the next update';
  expect(await server.scan(fresh)).toBe('stream: OK\0');
  writeFileSync(join(own.database, 'update.ndb'), signature('Site.Test.Fresh', fresh));
  await talk(own.socket, 'zRELOAD\0');
  await eventually(async () => (await own.scan(Buffer.from(fresh))).endsWith('FOUND'));
  expect(await server.scan(fresh)).toBe('stream: Site.Test.Fresh.UNOFFICIAL FOUND\0');

  await own.stop();
  expect(await server.scan('An ordinary note.')).toMatch(/^stream: The scan failed\..* ERROR\0$/);
});
