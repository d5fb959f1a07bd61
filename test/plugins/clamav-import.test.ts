import { generateKeyPairSync, hash } from 'node:crypto';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseHashSignature } from '../../plugins/clamav/hash-signature.js';
import { parseMetadataSignature } from '../../plugins/clamav/metadata/signature.js';
import { writeBundle } from '../../src/content/bundle/write.js';
import { zip } from '../support/archives.js';
import { database, hashLine } from '../support/clamav.js';
import { listeningServer, signature } from '../support/clamd.js';
import { commandIn } from '../support/content.js';
import { importFolder } from '../support/import-folder.js';
import { rar } from '../support/other-archives.js';
import { plainScanner } from '../support/scanner.js';
import { temporaryFolder, writeFiles } from '../support/temporary.js';

type Files = Record<string, string | Buffer>;

const [BAD, OTHER, THIRD] = ['a file that is listed', 'another listed file', 'a third listed file'];
const ENGINES = ['clamav', 'signatures', 'threat-feeds', 'archives'];

async function load(imports: Files[], options = {}) {
  const scanner = await plainScanner({ engines: ENGINES, imports: imports.map(importFolder), options });
  const rules = async (content: string | Buffer) => (await scanner.file(content)).findings.map(({ rule }) => rule);
  return { scanner, rules, outcome: scanner.reports[0]!, set: scanner.reports[0]!.sets[0]! };
}

describe('a database', () => {
  const members = {
    'daily.cfg': 'PE:0x1:1:2\n',
    'daily.hdb': hashLine('Win.Test-1', BAD) + hashLine('Win.Test-3', THIRD),
    'daily.hsb': `${hash('sha256', OTHER)}:*:Win.Test-2:73\n${hash('sha256', BAD)}:*:Future:999\nbroken\n`,
    'daily.fp': hashLine('fine', THIRD),
    'daily.idb': 'a:b:c:00\nd:e:f:00\n',
    'daily.pdb': 'H:bank.example\n',
    '1.cbc': 'ClamBC\nmore\nlines\n',
  };

  test.each(['cvd', 'cld'] as const)('as a .%s is one set, and says what it leaves out', async (extension) => {
    const { scanner, outcome, rules } = await load([{ [`daily.${extension}`]: database(extension, 7, members) }]);
    expect(outcome.sets).toMatchObject([{ kind: 'clamav-signatures', entries: 4, problems: [{ line: 3 }] }]);
    expect(outcome.sets[0]!.skipped).toEqual({
      bytecode: 1,
      icon: 2,
      'phishing list': 1,
      'not understood': 1,
      'for another version of ClamAV': 1,
    });
    expect([await rules(BAD), await rules(OTHER), await rules(THIRD)]).toEqual([['Win.Test-1'], ['Win.Test-2'], []]);
    const { safetyScore } = await scanner.file(BAD);
    expect(safetyScore.threatLevel).toBe('Malicious');
    expect(safetyScore.coverageNote).not.toContain('starter');
    const muted = await scanner.file(BAD, '', { mutedRules: ['Win.Test-1'] });
    expect(muted.safetyScore.threatLevel).toBe('Clean');
  });

  const [cvd, cld] = [database('cvd', 7, members), database('cld', 7, members)];
  const edited = (bytes: Buffer, from: string | RegExp, to: string) =>
    Buffer.from(bytes.toString('latin1').replace(from, to), 'latin1');
  test.each([
    ['a wrong checksum', 'daily.cvd', edited(cvd, /[\da-f]{32}/, '0'.repeat(32)), /MD5 checksum/],
    ['a wrong checksum and another name', 'download', edited(cvd, /[\da-f]{32}/, '0'.repeat(32)), /MD5 checksum/],
    ['a missing end', 'daily.cvd', cvd.subarray(0, -30), /MD5 checksum/],
    ['missing members', 'daily.cld', cld.subarray(0, -2048), /1\.cbc is missing/],
    ['a changed member', 'daily.cld', edited(cld, 'Win.Test-1', 'Win.Test-9'), /daily\.hdb .* wrong checksum/],
    ["a proxy's page", 'daily.cvd', '<html>Forbidden</html>', /not a ClamAV database/],
  ])('with %s is refused', async (_fault, name, content, message) => {
    await expect(load([{ [name]: content, 'local.hdb': hashLine('A', BAD) }])).rejects.toThrow(message);
  });

  test('gives way to a later version, in the same set or another', async () => {
    const earlier = { 'daily.cvd': database('cvd', 9, { 'daily.hdb': hashLine('Old', BAD) }) };
    const later = { 'daily.cld': database('cld', 10, { 'daily.hdb': hashLine('New', OTHER) }) };
    for (const imports of [[{ ...earlier, ...later }], [later, earlier]]) {
      const { rules } = await load(imports);
      expect([await rules(BAD), await rules(OTHER)]).toEqual([[], ['New']]);
    }
  });

  test("stays beside another party's of the same name", async () => {
    const own = (version: number, name: string) => database('cvd', version, { 'a.hdb': hashLine(name, BAD) });
    const { rules } = await load([{ 'a/x.cvd': own(1, 'A'), 'b/x.cvd': own(2, 'B') }, { 'a/x.cvd': own(3, 'C') }]);
    expect((await rules(BAD)).sort()).toEqual(['A', 'B', 'C']);
  });
});

const LINES = hashLine('Test-1', BAD) + hashLine('Test-2', OTHER, 'sha1');
test.each<[string, Files]>([
  ['CRLF, comments and blank lines', { 'a.hdb': `# list\n\n${LINES}  \n`.replaceAll('\n', '\r\n') }],
  ['no last line ending', { 'a.hsb': LINES.trim() }],
  ['an upper-case extension', { 'A.HDB': LINES }],
  ['upper-case digests', { 'a.hdb': LINES.replace(/^\w+/gm, (hex) => hex.toUpperCase()) }],
  ['a byte order mark', { 'a.hdb': `\ufeff${LINES}` }],
  ['UTF-16', { 'a.hdb': Buffer.from(`\ufeff${LINES}`, 'utf16le') }],
  ['gzip', { 'A.HDB.GZ': gzipSync(LINES) }],
  ['a zip', { 'all.zip': zip({ 'db/a.hdb': LINES, 'db/empty.ndb': '', 'db/a.hdb.sig': 'signature' }) }],
  ['a compressed .cld', { 'a.cld': gzipSync(database('cld', 1, { 'a.hdb': LINES })) }],
])('a file with %s reads like a clean one', async (_form, files) => {
  const { rules, outcome } = await load([files]);
  expect(outcome).toMatchObject({ ignored: [], sets: [{ entries: 2, problems: [] }] });
  expect([await rules(BAD), await rules(OTHER)]).toEqual([['Test-1'], ['Test-2']]);
});

test('a name pattern that backtracks leaves the scan incomplete, and an encrypted member is found by its name', async () => {
  const cdb =
    'Slow:CL_TYPE_ZIP:*:^(a+)+$:*:*:*:*:*:*\nLocked:*:*:\\.js$:*:*:1:*:*:*\nRar:CL_TYPE_RAR:*:^b$:*:19:*:1:*:*\n';
  const { scanner, rules } = await load([{ 'a.cdb': cdb }]);
  const { incomplete } = await scanner.file(zip({ [`${'a'.repeat(60)}!`]: BAD }));
  expect(incomplete).toMatchObject([{ reason: expect.stringContaining('took too long') }]);
  expect(await rules(zip([{ name: 'b.js', content: BAD, encrypted: true }]))).toEqual(['Locked']);
  expect(await rules(rar('b', Buffer.from(OTHER)))).toEqual(['Rar']);
});

test('an ignore list of any set switches off signatures, by name or by wording', async () => {
  const wording = (line: string) => hash('md5', line.trim());
  const lines = ['A', 'B', 'C', 'D', 'E'].map((name) => hashLine(name, BAD));
  const { rules } = await load([
    { 'a.hdb': lines.join(''), 'a.ign2': 'A\r\n' },
    { 'b.ign2': `# notes\nB:${wording(lines[1]!)}\nC:${wording('an earlier C')}\n`, 'b.ign': 'a.hdb:4:D\n' },
  ]);
  expect((await rules(BAD)).sort()).toEqual(['C', 'E']);
});

test('PUA signatures are off until the option is on, and then hold a file for review', async () => {
  const files = { 'a.ndu': signature('PUA.Win.Tool-1', BAD), 'a.ndb': signature('Test', OTHER) };
  const off = await load([files]);
  expect(off.set).toMatchObject({ entries: 1, skipped: { 'PUA, while the option pua is off': 1 } });
  expect(await off.rules(BAD)).toEqual([]);
  const on = await load([files], { clamav: { pua: true } });
  expect((await on.scanner.file(BAD)).safetyScore).toMatchObject({
    threatLevel: 'Suspicious',
    primaryThreat: 'PUA.Win.Tool-1',
  });
});

test('a doubtful name holds a file for review, unless its hash is listed', async () => {
  const { scanner } = await load([{ 'a.hdb': hashLine('PUA.Tool', BAD), 'a.ndb': signature('Heuristics.Odd', OTHER) }]);
  expect((await scanner.file(BAD)).safetyScore.threatLevel).toBe('Malicious');
  expect((await scanner.file(OTHER)).safetyScore.threatLevel).toBe('Suspicious');
});

test('a signature that matches several forms of a file is one finding', async () => {
  const { rules } = await load([{ 'a.ndb': signature('Test', BAD) }]);
  expect(await rules(`<html>${BAD}</html>`)).toEqual(['Test']);
});

test("a database's false positives cover normalised forms", async () => {
  const members = { 'a.ndb': signature('Test', '<b>bold'), 'a.fp': hashLine('fine', '<html><b>bold</b></html>') };
  const { rules } = await load([{ 'daily.cvd': database('cvd', 7, members) }]);
  expect([await rules('<HTML><B>bold</B></HTML>'), await rules('<HTML><B>bold</B>')]).toEqual([[], ['Test']]);
});

test("freshclam's folder updates a running server, and an unchanged database is not built again", async () => {
  const folder = importFolder({
    'main.cvd': database('cvd', 62, { 'main.ndb': signature('Main-1', BAD), 'main.idb': 'a:b:c:00\n' }),
    'daily.cvd': database('cvd', 100, { 'daily.hdb': hashLine('Daily-1', OTHER) }),
    'daily-100.cdiff': 'ClamAV-Diff:100:9:',
    'daily-100.cvd.sign': '#clamsign-1.0',
    'freshclam.dat': 'FreshClamData',
    'dns.txt': '1.0.9:62:100:1767225600:1:90:49192:335',
    'tmp.0a1b2c3d4e/clamav-0a1b.tmp-daily.cvd': 'ClamAV-VDB:cut',
  });
  const { scan, dataDir } = await listeningServer({ engines: ENGINES });
  const run = commandIn(dataDir);
  const replies = () => Promise.all([BAD, OTHER, THIRD].map(async (it) => (await scan(it)).slice(8, -1)));
  expect((await run('import', folder)).stdout).not.toMatch(/ignored|cdiff/);
  expect(await replies()).toEqual(['Main-1 FOUND', 'Daily-1 FOUND', 'OK']);

  rmSync(join(folder, 'daily.cvd'));
  writeFiles(folder, { 'daily.cld': database('cld', 101, { 'daily.hdb': hashLine('Daily-2', THIRD) }) });
  let update: { stdout: string } | undefined;
  const updating = run('import', folder).then((result) => (update = result));
  for (; !update; await sleep(100)) expect(await scan(BAD)).toContain('Main-1 FOUND');
  expect((await updating).stdout).toMatch(/daily\.cld, version 101: read\n.*main\.cvd, version 62: unchanged/);
  expect(await replies()).toEqual(['Main-1 FOUND', 'OK', 'Daily-2 FOUND']);

  const sets = join(dataDir, 'content/sets');
  const stored = readdirSync(sets, { recursive: true, encoding: 'utf8' }).filter((it) => it.endsWith('entries.bin'));
  expect(stored.map((path) => statSync(join(sets, path)).nlink).sort()).toEqual([1, 1, 2, 2]);
  expect((await run('content', 'list')).stdout).toMatch(/Skipped in content .*\n {2}1: icon/);
  await run('content', 'rollback');
  expect(await replies()).toEqual(['Main-1 FOUND', 'Daily-1 FOUND', 'OK']);
});

test('a .cdiff that is ahead of its database is named', async () => {
  const { set } = await load([{ 'daily.cvd': database('cvd', 7, { 'a.hdb': LINES }), 'daily-8.cdiff': 'ClamAV-Diff' }]);
  expect(set.problems).toMatchObject([
    { file: 'content/daily-8.cdiff', message: expect.stringContaining('version 8') },
  ]);
});

test('a bundle that calls a database a threat feed, as the first release did, still applies', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const folder = temporaryFolder({
    'hq.pub': publicKey.export({ type: 'spki', format: 'pem' }),
    'daily.cvd': database('cvd', 7, { 'daily.hdb': LINES }),
  });
  const part = { path: join(folder, 'daily.cvd'), fileName: 'daily.cvd', kinds: ['threat-feed'] };
  const parts = [
    { ...part, name: 'told apart' },
    { ...part, name: 'named', kind: 'threat-feed' },
  ];
  await writeBundle(join(folder, 'bundle'), { parts, remove: [], createdAt: new Date().toISOString() }, privateKey);
  const run = commandIn(join(folder, 'data'));
  await run('content', 'trust', join(folder, 'hq.pub'));
  const { stdout } = await run('import', join(folder, 'bundle'));
  expect(stdout.match(/clamav-signatures: 2 entries/g)).toHaveLength(2);
  const { stderr } = await run('content', 'remove', 'named', '--kind', 'threat-feed');
  expect(stderr).toContain('holds clamav-signatures, and no threat-feed');
});

test('no line makes a parser throw', () => {
  const field = fc.constantFrom('*', '', '0', '5-0', 'CL_TYPE_ZIP', '(?i)a[', '\\', '(a|b)+$', 'a'.repeat(32), 'Name');
  const line = fc.array(fc.oneof(field, fc.string()), { maxLength: 13, size: 'max' }).map((it) => it.join(':'));
  fc.assert(
    fc.property(line, (text) => {
      expect([parseHashSignature('hdb', text), parseHashSignature('mdb', text)]).not.toContain(undefined);
      expect(parseMetadataSignature(text)).toBeDefined();
    }),
    { seed: 1, numRuns: 500 },
  );
});
