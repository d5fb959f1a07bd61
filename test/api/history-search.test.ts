import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { zip } from '../support/archives.js';
import type { Client } from '../support/client.js';
import { BAD, digest, md5, sha1, sha256 } from '../support/feeds.js';
import { testServer } from '../support/server.js';

const NAMES = [
  'ÜBERSICHT.txt',
  'Prüfung.txt'.normalize('NFD'),
  'Straße.txt',
  'ΟΔΟΣ.txt',
  '報告書.txt',
  "100% a_b (1)*'.txt",
];
let server: Awaited<ReturnType<typeof testServer>>;

async function search(text: string, client: Client = server.admin): Promise<string[]> {
  const { body } = await client.get(`/api/account/history?search=${encodeURIComponent(text)}`);
  return body.scans.map(({ filename }: any) => filename);
}

beforeAll(async () => {
  server = await testServer({ engines: ['archives', 'threat-feeds'] });
  for (const name of NAMES) await server.admin.scan('same', { name });
  await server.admin.scan(BAD, { name: 'plain', headers: { 'x-request-id': 'Job "7"/A' } });
  await server.admin.scan(zip({ 'inner.zip': zip({ 'a.txt': BAD }) }), { name: 'nested' });
});

it('finds any part of a name, whatever its letter case and Unicode form', async () => {
  const asked = ['übersicht', 'PRÜF', 'strasse', 'οδος', '告', '% A_b ('];
  expect(await Promise.all(asked.map((text) => search(text)))).toEqual(NAMES.map((name) => [name]));
  expect(await search('übersicht'.normalize('NFD'))).toEqual([NAMES[0]]);
  expect([await search('sichtüber'), await search('a_%'), await search('" OR "')]).toEqual([[], [], []]);
  const parts = fc.tuple(fc.constantFrom(...NAMES), fc.nat(6), fc.integer({ min: 1, max: 9 }));
  await fc.assert(
    fc.asyncProperty(parts, async ([name, start, length]) => {
      expect(await search(name.normalize().slice(start, start + length))).toContain(name);
    }),
    { numRuns: 40 },
  );
});

it('finds a file and a member by any hash, as it is pasted', async () => {
  const spellings = (hash: string) => [hash, ` ${hash.toUpperCase()}\n`, hash.replace(/../g, '$& '), hash.slice(0, 12)];
  for (const text of [...[md5, sha1, sha256].flatMap(spellings), `SHA256: ${sha256}`]) {
    expect(await search(text)).toEqual(['nested', 'plain']);
  }
  expect(await search(`${md5.slice(0, -1)}${md5.endsWith('0') ? 1 : 0}`)).toEqual([]);
  expect(await search(md5, await server.admin.newAccount())).toEqual([]);
});

it('finds a scan by its id or its request id', async () => {
  const [scan] = (await server.admin.get('/api/account/history?search=plain')).body.scans;
  expect(scan).toMatchObject({ md5, sha1, fileHash: sha256 });
  expect([await search(scan.scanId), await search('Job "7"/A'), await search('Job')]).toEqual([
    ['plain'],
    ['plain'],
    [],
  ]);
});

it("keeps no hash of a text payload's pieces", async () => {
  const { admin } = await testServer({ engines: ['encoded-files', 'archives'] });
  const archive = zip({ 'secret.txt': BAD });
  await admin.post('/api/scan/payload', { payload: `See ${archive.toString('base64')}`, label: 'note' });
  expect([await search(digest('md5', archive as never), admin), await search(md5, admin)]).toEqual([['note'], []]);
});
