import { generateKeyPairSync, hash, type KeyObject } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { writeHeader } from '../../src/content/bundle/format.js';
import { pemOf, readPrivateKey, readPublicKey } from '../../src/content/bundle/keys.js';
import { TrustedKeys } from '../../src/content/bundle/trusted-keys.js';
import { writeBundle } from '../../src/content/bundle/write.js';
import { ContentCatalogue } from '../../src/content/content-catalogue.js';
import type { EngineImporter } from '../../src/content/convert.js';
import { type ContentChecks, type ImportRequest, importContent } from '../../src/content/import.js';
import { rollBack } from '../../src/content/rollback.js';
import { tar, zip } from '../support/archives.js';
import { temporaryFolder } from '../support/temporary.js';

const ours = generateKeyPairSync('ed25519');
const theirs = generateKeyPairSync('ed25519');
const fileOf = (content: string | Uint8Array, name = 'file') => join(temporaryFolder({ [name]: content }), name);

/** Takes the files that open with its kind, or any when forced, and counts those that are not `broken`. */
const importerOf = (kind: string): EngineImporter => ({
  engine: kind,
  importer: {
    kind,
    description: kind,
    claim: (files, forced) => files.filter((file) => forced || file.head().toString().startsWith(kind)),
    convert(files) {
      const broken = files.filter((file) => file.head().includes('broken'));
      const problems = broken.map(({ name }) => ({ file: name, message: 'is broken' }));
      return { entries: files.length - broken.length, problems };
    },
  },
});

interface Making {
  day?: number;
  remove?: string[];
  key?: KeyObject;
  kinds?: string[];
}

/** Each top-level name among `files` is a part. */
async function bundleOf(files: Record<string, string>, { day = 1, remove = [], key, kinds }: Making = {}) {
  const folder = temporaryFolder(files);
  const parts = readdirSync(folder).map((name) => ({ name, fileName: name, path: join(folder, name), kinds }));
  const path = join(temporaryFolder(), 'update');
  await writeBundle(path, { parts, remove, createdAt: `2030-01-0${day}T00:00:00.000Z` }, key ?? ours.privateKey);
  return path;
}

async function newSite() {
  const dataDir = temporaryFolder();
  const catalogue = new ContentCatalogue(dataDir);
  const trustedKeys = new TrustedKeys(dataDir);
  await trustedKeys.trust(fileOf(pemOf(ours.publicKey)), 'ours');
  const checks = { trustedKeys, requireSigned: false, verify: async () => {} };
  return {
    catalogue,
    trustedKeys,
    names: () => catalogue.current().sets.map(({ name }) => name),
    apply: (path: string, request: Partial<ImportRequest> = {}, more: Partial<ContentChecks> = {}) =>
      importContent(
        catalogue,
        ['rules', 'feed'].map(importerOf),
        { paths: [path], ...request },
        { ...checks, ...more },
      ),
    rollBack: (more: Partial<ContentChecks> = {}) => rollBack(catalogue, { ...checks, ...more }),
  };
}

const fault = (code: string, words = '') => ({ code: `bundle_${code}`, message: expect.stringContaining(words) });

it('replaces, adds and removes in one step, which one rollback undoes', async () => {
  const site = await newSite();
  await site.apply(await bundleOf({ a: 'rules', old: 'feed', kept: 'feed' }));
  const before = site.catalogue.current().sets;
  const files = { [`a/${'größe'.repeat(30)}`]: 'rules', 'a/two': 'rules', 'a/empty': '', b: 'feed' };
  const [outcome] = await site.apply(await bundleOf(files, { day: 2, remove: ['old', 'never-there'] }));
  expect(outcome).toMatchObject({
    replaced: true,
    ignored: ['a/empty'],
    sets: [
      { name: 'a', entries: 2 },
      { name: 'b', entries: 1 },
    ],
    bundle: { key: { name: 'ours' }, removed: ['old'] },
  });
  expect(site.names()).toEqual(['kept', 'a', 'b']);
  await site.rollBack();
  expect(site.catalogue.current().sets).toEqual(before);
});

it('refuses a bundle with any byte changed, dropped or added', async () => {
  const site = await newSite();
  const whole = readFileSync(await bundleOf({ a: 'rules' }));
  const path = fileOf('');
  const position = fc.nat(whole.length - 1);
  const damaged = fc.oneof(
    fc.tuple(position, fc.integer({ min: 1, max: 255 })).map(([at, bits]) => whole.with(at, whole[at]! ^ bits)),
    position.map((at) => Buffer.concat([whole.subarray(0, at), whole.subarray(at + 1)])),
    fc.nat(whole.length).map((at) => Buffer.concat([whole.subarray(0, at), Buffer.from(' '), whole.subarray(at)])),
    fc.integer({ min: 26, max: whole.length - 1 }).map((length) => whole.subarray(0, length)),
  );
  await fc.assert(
    fc.asyncProperty(damaged, async (bytes) => {
      writeFileSync(path, bytes);
      await expect(site.apply(path)).rejects.toMatchObject({ code: expect.stringMatching(/^bundle_/) });
    }),
  );
  expect(site.catalogue.current().generation).toBe(0);
});

it('names the cause, and takes no bundle for an ordinary file', async () => {
  const site = await newSite();
  const good = await bundleOf({ a: 'rules' });
  const whole = readFileSync(good);
  const edited = (from: string | RegExp, to: string) =>
    Buffer.from(whole.toString('latin1').replace(from, to), 'latin1');
  const fillers = Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`filler${n}`, 'rules']));
  const cases: [string, object][] = [
    [fileOf(whole.subarray(0, -1)), fault('damaged', 'cut short')],
    [fileOf(whole.subarray(0, 100)), fault('damaged', 'cut short')],
    [fileOf(whole.with(-12, whole.at(-12)! ^ 1)), fault('damaged', 'checksum')],
    [fileOf(edited('2030', '2031')), fault('damaged', 'signature does not match')],
    [fileOf(edited(/\n/g, '\r\n')), fault('damaged', 'line endings')],
    [fileOf(edited('sally', 'rules')), fault('damaged', 'first line')],
    [fileOf(edited(/ed25519 .*\n/, '')), fault('unsigned')],
    [fileOf(edited('bundle 1', 'bundle 2')), fault('unsupported', 'newer release')],
    [await bundleOf({ a: 'rules' }, { key: theirs.privateKey }), fault('untrusted')],
    [temporaryFolder({ update: whole, other: 'rules' }), fault('nested')],
    [fileOf(gzipSync(whole, { level: 0 })), fault('nested')],
    [fileOf(zip({ other: 'rules', update: whole })), fault('nested')],
    [fileOf(tar({ ...fillers, update: whole })), fault('nested')],
  ];
  for (const [path, expected] of cases) await expect(site.apply(path)).rejects.toMatchObject(expected);
  await expect(site.apply(good, { kind: 'rules' })).rejects.toThrow('names its own content');
  expect([site.catalogue.current().generation, readdirSync(join(site.catalogue.folder, 'sets'))]).toEqual([0, []]);
});

it('writes nothing outside its folder, even for a trusted signer', async () => {
  const site = await newSite();
  const payload = gzipSync(tar({ '0': 'rules', '../../escaped': 'x' }));
  const manifest = {
    ...{ format: 1 as const, createdAt: '2030-01-01T00:00:00Z', parts: [{ name: 'a', fileName: 'a' }], remove: [] },
    payload: { bytes: payload.length, sha256: hash('sha256', payload) },
  };
  const path = fileOf(Buffer.concat([writeHeader(manifest, ours.privateKey), payload]));
  await expect(site.apply(path)).rejects.toMatchObject(fault('damaged', 'unsafe path'));
  expect(readdirSync(site.catalogue.folder)).toEqual(['generations', 'lock', 'sets']);
});

it('applies no part and no removal when one part fails', async () => {
  const site = await newSite();
  await site.apply(fileOf('feed', 'old'));
  const making = { remove: ['old'] };
  const verify = () => Promise.reject(new Error('does not load'));
  await expect(site.apply(await bundleOf({ a: 'rules', b: 'prose' }, making))).rejects.toThrow('b holds nothing');
  await expect(site.apply(await bundleOf({ 'a/x': 'feed', 'a/y': 'rules broken' }, making))).rejects.toThrow('a/y');
  await expect(site.apply(await bundleOf({ a: 'rules' }, { kinds: ['rules', 'model'] }))).rejects.toThrow('model');
  await expect(site.apply(await bundleOf({ a: 'rules' }, making), {}, { verify })).rejects.toThrow('does not load');
  expect(site.catalogue.current()).toMatchObject({ generation: 1, sets: [{ name: 'old' }], bundled: [] });
  expect(readdirSync(join(site.catalogue.folder, 'sets'))).toHaveLength(1);
});

it('refuses to replay an older bundle, name by name and across keys', async () => {
  const site = await newSite();
  await site.trustedKeys.trust(fileOf(pemOf(theirs.publicKey)), 'next');
  const older = await bundleOf({ a: 'rules' }, { day: 2 });
  const newer = await bundleOf({ b: 'feed' }, { day: 3, remove: ['a'], key: theirs.privateKey });
  for (const path of [older, newer, newer, await bundleOf({ c: 'feed' }, { day: 1 })]) await site.apply(path);
  await expect(site.apply(older)).rejects.toMatchObject(fault('outdated', '--allow-older'));
  await site.catalogue.remove('b');
  await expect(site.apply(await bundleOf({ b: 'feed' }, { day: 2 }))).rejects.toMatchObject(fault('outdated'));
  await site.apply(older, { allowOlder: true });
  expect(site.names()).toEqual(['c', 'a']);
});

it('rolls back three changes, one at a time, and keeps their sets on disk', async () => {
  const site = await newSite();
  await expect(site.rollBack()).rejects.toThrow('no earlier content');
  const history = [];
  for (let version = 0; version < 6; version++) {
    await site.apply(fileOf('rules'), { name: 'a' });
    history.push(site.catalogue.current().sets[0]!.id);
  }
  expect(readdirSync(join(site.catalogue.folder, 'sets')).sort()).toEqual(history.slice(2).sort());
  for (const id of history.slice(2, -1).reverse()) {
    expect((await site.rollBack()).restored).toMatchObject([{ id }]);
    expect(readdirSync(join(site.catalogue.folder, 'sets'))).toContain(id);
  }
  await expect(site.rollBack()).rejects.toThrow('no earlier content');
});

it('lets in nothing unsigned or distrusted, by import or by rollback', async () => {
  const site = await newSite();
  const strict = { requireSigned: true };
  await site.apply(fileOf('rules', 'a'));
  await expect(site.apply(fileOf('rules'), {}, strict)).rejects.toMatchObject(fault('required'));
  const bundle = await bundleOf({ a: 'rules' });
  await site.apply(bundle, {}, strict);
  await expect(site.rollBack(strict)).rejects.toMatchObject(fault('required'));
  await site.catalogue.remove('a');
  await site.trustedKeys.distrust('ours');
  await expect(site.rollBack()).rejects.toMatchObject(fault('untrusted'));
  await expect(site.apply(bundle)).rejects.toMatchObject(fault('untrusted'));
  expect(site.names()).toEqual([]);
});

it('reads a key as mail and editors leave it, and says what is wrong with any other', async () => {
  const pem = pemOf(ours.publicKey);
  const privatePem = ours.privateKey.export({ type: 'pkcs8', format: 'pem' });
  for (const form of [`Our key:\r\n  ${pem.replaceAll('\n', '\r\n  ')}`, Buffer.from(`\ufeff${pem}`, 'utf16le')]) {
    expect(readPublicKey(fileOf(form)).equals(ours.publicKey)).toBe(true);
  }
  const curve = generateKeyPairSync('ec', { namedCurve: 'P-256' }).publicKey;
  expect(() => readPublicKey(fileOf(pemOf(curve)))).toThrow('Ed25519');
  expect(() => readPublicKey(fileOf(privatePem))).toThrow('is a private key');
  expect(() => readPublicKey(fileOf(pem + pem))).toThrow('several keys');
  expect(() => readPrivateKey(fileOf(pem), undefined)).toThrow('is a public key');
  const { trustedKeys } = await newSite();
  await expect(trustedKeys.trust(fileOf(pemOf(theirs.publicKey)), 'ours')).rejects.toThrow('Another key');
  await expect(trustedKeys.trust(fileOf(pemOf(theirs.publicKey)), '../up')).rejects.toThrow('cannot name');
  await expect(bundleOf({ 'a/rules': 'rules', 'a/key': String(privatePem) })).rejects.toThrow('private key');
});
