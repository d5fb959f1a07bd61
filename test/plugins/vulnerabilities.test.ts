import { describe, expect, test } from 'vitest';
import { isAffected } from '../../plugins/vulnerabilities/advisories/advisory.js';
import { cvssScore } from '../../plugins/vulnerabilities/advisories/cvss.js';
import { VERSION_ORDERS } from '../../plugins/vulnerabilities/versions/ecosystems.js';
import { zip } from '../support/archives.js';
import { importFolder } from '../support/import-folder.js';
import { testScanner } from '../support/scanner.js';

const HIGH = 'CVSS:3.1/AV:N/AC:L/PR:H/UI:N/S:U/C:H/I:H/A:H';
const WORST = 'CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:H/A:H';

function advisory(id: string, ecosystem: string, name: string, fixed: string, vector?: string, more = {}) {
  return JSON.stringify({
    id,
    modified: '2024-01-01T00:00:00Z',
    summary: `A flaw in ${name}`,
    severity: vector && [{ type: 'CVSS_V3', score: vector }],
    references: [{ type: 'WEB', url: `https://example.org/${id}` }],
    affected: [
      { package: { ecosystem, name }, ranges: [{ type: 'ECOSYSTEM', events: [{ introduced: '0' }, { fixed }] }] },
    ],
    ...more,
  });
}

const load = (...imports: Record<string, string | Buffer>[]) =>
  testScanner({ engines: ['vulnerabilities', 'archives'], imports: imports.map(importFolder) });
const pinning = (dependencies: object) => JSON.stringify({ dependencies });

describe('scans', async () => {
  const scanner = await load({
    'all.zip': zip({
      '1.json': advisory('GHSA-1', 'npm', 'left', '1.10.0', HIGH, { aliases: ['CVE-2099-0001'] }),
      '2.json': advisory('OTHER-1', 'npm', 'left', '1.10.0', undefined, { aliases: ['CVE-2099-0001'] }),
      '3.json': advisory('GHSA-3', 'Maven', 'org.logs:logs-core', '2.15.0', WORST),
      '4.json': advisory('PYSEC-4', 'PyPI', 'My.Package', '2.0', undefined, {
        database_specific: { severity: 'CRITICAL' },
      }),
      '5.json': advisory('MAL-5', 'npm', 'squat', '99.0.0'),
      '6.json': advisory('DSA-6', 'Debian:12', 'left', '2'),
      '7.json': advisory('GHSA-7', 'npm', 'left', '9.0.0', WORST, { withdrawn: '2024-01-01T00:00:00Z' }),
      '8.json': '{"id": "X", "affected": [{"versions": 3}]}',
    }),
    'vocab.json': '{"id": 1, "affected": 2, "modified": 3}',
  });
  const score = async (content: string | Buffer, name: string) => (await scanner.file(content, name)).safetyScore;

  test('the import counts what it leaves out', () => {
    expect(scanner.reports[0]).toMatchObject({
      ignored: ['content/vocab.json'],
      sets: [{ entries: 5, skipped: { Debian: 1, withdrawn: 1 }, problems: [{ file: 'content/all.zip/8.json' }] }],
    });
  });

  test('a vulnerable version is Informational and listed once; a fixed one is Clean', async () => {
    const { threatLevel, cveFindings } = await score(pinning({ left: '1.9.0' }), 'package.json');
    expect(threatLevel).toBe('Informational');
    expect(cveFindings).toEqual([
      {
        id: 'CVE-2099-0001',
        description: 'A flaw in left',
        cvss: 7.2,
        references: ['https://example.org/GHSA-1'],
        component: 'left',
        version: '1.9.0',
      },
    ]);
    expect(await score(pinning({ left: '1.10.0' }), 'package.json')).toMatchObject({ threatLevel: 'Clean' });
  });

  test('without a vector the score is null, and nothing is held', async () => {
    const result = await score('my_package==2.0rc1\n', 'requirements.txt');
    expect(result).toMatchObject({ threatLevel: 'Informational', cveFindings: [{ id: 'PYSEC-4', cvss: null }] });
  });

  test('a malicious package is held, unless only a banner names it', async () => {
    expect((await score(pinning({ squat: '1.0.0' }), 'package.json')).threatLevel).toBe('Suspicious');
    expect((await score('/*! squat v1.0.0 */var a;', 'a.js')).threatLevel).toBe('Clean');
    expect((await score('/*! left v1.0.0 */var a;', 'a.js')).threatLevel).toBe('Informational');
  });

  const manifest = { 'META-INF/MANIFEST.MF': 'Implementation-Title: logs-core\nImplementation-Version: 2.14.1\n' };
  const record = {
    'META-INF/maven/org.logs/logs-core/pom.properties': 'groupId=org.logs\nartifactId=logs-core\nversion=2.14.1',
  };

  test.each([
    ['its Maven record', 'logs-core-2.14.1.jar', { ...manifest, ...record }],
    ['its name', 'logs-core-2.14.1.jar', manifest],
    ['its manifest', 'renamed.jar', manifest],
  ])('a nested JAR is known by %s, once', async (_how, name, members) => {
    const app = zip({ 'META-INF/MANIFEST.MF': 'Manifest-Version: 1.0\n', [`BOOT-INF/lib/${name}`]: zip(members) });
    const { findings, safetyScore } = await scanner.file(app, 'app.jar');
    expect(findings).toMatchObject([{ rule: 'GHSA-3', path: expect.stringContaining(name) }]);
    expect(safetyScore).toMatchObject({ threatLevel: 'Suspicious', cveFindings: [{ cvss: 10 }] });
  });
});

test('the newest copy of an advisory counts, whichever import holds it', async () => {
  const withdrawal = { modified: '2025-01-01T00:00:00Z', withdrawn: '2025-01-01T00:00:00Z' };
  const newer = `${advisory('A-1', 'npm', 'a', '2.0.0', HIGH, withdrawal)}\n${advisory('A-2', 'npm', 'a', '2.0.0')}\n`;
  const older = `[${advisory('A-1', 'npm', 'a', '2.0.0')}, ${advisory('A-2', 'npm', 'a', '2.0.0')}]`;
  const scanner = await load({ 'newer.jsonl': newer }, { 'older.json': older });
  expect((await scanner.file(pinning({ a: '1.0.0' }), 'package.json')).findings).toMatchObject([{ rule: 'A-2' }]);
});

test('a go.sum yields to the go.mod beside it, whichever comes first', async () => {
  const scanner = await load({
    'a.json': advisory('GO-1', 'Go', 'x.org/a', '2.0.0'),
    'b.json': advisory('GO-2', 'Go', 'x.org/b', '2.0.0'),
  });
  const sum = 'x.org/a v1.0.0 h1:a=\nx.org/b v1.0.0 h1:b=\n';
  const found = async (path: string, go: string) => {
    const mod = `module m\ngo ${go}\nrequire x.org/a v1.0.0\nreplace x.org/a => ../a\n`;
    return (await scanner.file(zip({ 'm/go.sum': sum, [path]: mod }), 'm.zip')).findings.map(({ rule }) => rule);
  };
  expect(await found('m/go.mod', '1.21')).toEqual([]);
  // Before 1.17, go.mod left out indirect dependencies.
  expect(await found('m/go.mod', '1.16')).toEqual(['GO-2']);
  expect(await found('other/go.mod', '1.21')).toEqual(['GO-1', 'GO-2']);
});

test('STIX and MISP are not taken for advisories', async () => {
  const modified = '2024-01-01T00:00:00Z';
  const scanner = await load({
    'a.json': advisory('A-1', 'npm', 'a', '2.0.0'),
    'misp.json': JSON.stringify({ Event: { id: '7', Note: [{ modified }] } }),
    'stix.json': JSON.stringify({ id: 'indicator--00000000-0000-4000-8000-000000000000', modified }),
  });
  expect(scanner.reports[0]).toMatchObject({ ignoredCount: 2, sets: [{ entries: 1, problems: [] }] });
});

test('hundreds of vulnerabilities are all listed', async () => {
  const records = Array.from({ length: 250 }, (_, number) => advisory(`A-${number}`, 'npm', 'a', '2.0.0', HIGH));
  const scanner = await load({ 'all.json': `{"vulns": [${records.join()}]}` });
  const { safetyScore } = await scanner.file(pinning({ a: '1.0.0' }), 'package.json');
  expect(safetyScore.cveFindings).toHaveLength(250);
  expect(safetyScore.threatLevel).toBe('Informational');
});

test.each([
  ['npm', '1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0-beta 1.0.0=1.0.0+build 1.9.0 1.10.0'],
  ['Go', 'v0.0.0-20190101000000-abc v0.0.0-20200101000000-abc v0.1.0=0.1.0 v2.0.0+incompatible'],
  ['PyPI', '1.0.dev1 1.0a1.dev1 1.0a1=1.0.alpha1 1.0b2 1.0rc1 1.0=1.0.0 1.0+local 1.0.post1=1.0-1 1.1 1!0.1'],
  [
    'Maven',
    '1-alpha-1=1-a1 1-beta9 1-beta10 1-M1 1-rc1=1-CR1 1-SNAPSHOT 1=1.0.0.RELEASE=1.Final 1-sp 1-jre 1-1 1.0.1 1.10',
  ],
  ['RubyGems', '1.0.a 1.0.b1=1.b.1 1.0.rc2 1.0=1.0.0 1.0.0.1 1.10'],
  ['Packagist', '1.0.0-dev 1.0.0-alpha2 1.0.0-beta1 1.0.0-RC2 1.0.0-RC10 v1.0.0=1.0 1.0.0-p1 1.0.1'],
  ['NuGet', '1.0.0-Beta=1.0.0-beta 1.0=1.0.0.0 1.0.0.1'],
  ['Pub', '1.0.0-dev 1.0.0 1.0.0+2 1.0.0+10'],
] as const)('%s orders its versions', (ecosystem, ascending) => {
  const ranked = ascending
    .split(' ')
    .flatMap((equals, rank) => equals.split('=').map((version) => ({ version, rank })));
  for (const one of ranked) {
    for (const other of ranked) {
      const sign = Math.sign(VERSION_ORDERS[ecosystem](one.version, other.version)) + 0;
      expect(sign, `${one.version} and ${other.version}`).toBe(Math.sign(one.rank - other.rank));
    }
  }
});

test('ranges may be several, unsorted, open or closed by the last affected version', () => {
  const events = [
    { introduced: '5.0.0' },
    { introduced: '1.0.0' },
    { fixed: '2.0.0' },
    { introduced: '3.0.0' },
    { last_affected: '3.0.0' },
  ];
  const affected = { cvss: null, versions: ['0.5.0'], ranges: [{ type: 'SEMVER', events }] };
  const versions = ['0.5.0', '0.9.0', '1.0.0', '2.0.0-rc.1', '2.0.0', '3.0.0', '3.0.1', '9.0.0'];
  expect(versions.filter((version) => isAffected('npm', version, affected))).toEqual([
    '0.5.0',
    '1.0.0',
    '2.0.0-rc.1',
    '3.0.0',
    '9.0.0',
  ]);
});

test.each([
  [['AV:N/AC:L/Au:N/C:P/I:P/A:P'], 7.5],
  [['CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N'], 6.1],
  [[`${WORST}/E:U`], 10],
  [[HIGH, 'CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N/E:U'], 9.3],
  [['9.8'], 9.8],
  [['CVSS:3.1/AV:N/AC:L', WORST.replace('AV:N', 'AV:Q'), 'medium'], null],
])('%s scores %s', (vectors, score) => {
  expect(cvssScore(vectors)).toBe(score);
});
