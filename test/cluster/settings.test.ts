import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadSettings } from '../../src/app/settings.js';
import { parseBrokerAddress } from '../../src/cluster/broker/address.js';
import { BrokerLink } from '../../src/cluster/broker/link.js';
import { manifestSchema } from '../../src/cluster/manifest/manifest.js';
import { Client, eventually } from '../support/client.js';
import { ADMIN_KEY, enginesOtherThan, runCommand, spawnCommand } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const folder = temporaryFolder({ junk: 'hunter2' });
const junk = join(folder, 'junk');

it.each([
  ['NATS://broker', { host: 'broker', port: 4222, requiresTls: false, shown: 'nats://broker:4222' }],
  ['tls://[::1]:5/', { host: '::1', port: 5, requiresTls: true, shown: 'tls://[::1]:5' }],
  ['nats://t0ken@broker', { token: 't0ken', shown: 'nats://broker:4222' }],
  ['nats://a:b%2Fc@broker:80', { user: 'a', password: 'b/c', shown: 'nats://broker:80' }],
])('reads the address %s', (text, expected) => {
  expect(parseBrokerAddress(text)).toMatchObject(expected);
});

it('reads any encoded password back, and shows no part of one that is not encoded', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (password) => {
      const shown = 'nats://broker:4222';
      expect(parseBrokerAddress(`nats://u:${encodeURIComponent(password)}@broker`)).toMatchObject({ password, shown });
      expect(parseBrokerAddress(`nats://u:${password}@broker`)?.shown ?? shown).toBe(shown);
    }),
  );
});

it.each([
  [{ nats: 'https://u:hunter2@broker' }, /--nats: .*must be nats:\/\/HOST:PORT/],
  [{ nats: 'nats://u:1/hunter2@broker' }, /percent-encoded/],
  [{ nats: 'nats://u:1,hunter2@broker' }, /percent-encoded/],
  [{ natsNamespace: 'a.b' }, /lower-case letters/],
  [{ natsPassword: 'hunter2' }, /natsUser and natsPassword go together/],
  [{ natsToken: 'hunter2', natsUser: 'u', natsPassword: 'hunter2' }, /one kind of credentials/],
  [{ natsCreds: junk }, /must name a NATS .creds file/],
  [{ natsNkey: junk }, /NKey seed/],
  [{ natsNkey: 'hunter2' }, /Cannot read the file that natsNkey names \(ENOENT\)/],
  [{ natsCa: junk }, /PEM file of certificates/],
  [{ natsCert: junk }, /natsCert and natsKey go together/],
  [{ natsCert: junk, natsKey: junk }, /PEM certificate and its key/],
])('refuses %o, and repeats no secret', (flags, message) => {
  const load = () =>
    new BrokerLink(loadSettings({ dataDir: folder, nats: 'nats://broker', ...flags }, {}), null as never);
  expect(load).toThrow(message);
  expect(load).not.toThrow(/hunter2/);
});

it.each(['../outside', '/etc/file', 'a/../../b', 'a\\b', ''])('refuses content at the path "%s"', (path) => {
  const at = (path: string) => [
    { name: 'n', kind: 'k', engine: 'e', files: [{ path, digest: '0'.repeat(64), size: 1 }] },
  ];
  expect(manifestSchema.shape.content.safeParse(at('a/b.yar')).success).toBe(true);
  expect(manifestSchema.shape.content.safeParse(at(path)).success).toBe(false);
});

it('asks a worker for a broker', async () => {
  const { code, stderr } = await runCommand(['worker', '--data-dir', temporaryFolder()]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('Name a broker with --nats')]);
});

it('keeps every broker of a repeated flag', async () => {
  const flags = ['--nats', 'nats://127.0.0.1:1', '--nats', 'no-url'];
  const { stderr } = await runCommand(['worker', '--data-dir', temporaryFolder(), ...flags]);
  expect(stderr).toContain('nats[1]: must be nats://');
});

it('does not repeat a password that was given as a flag', async () => {
  const { code, stderr } = await runCommand(['worker', "--nats-password=it's=hunter2"]);
  expect([code, stderr.split('\n')[0]]).toEqual([2, "error: unknown option '--nats-password'"]);
});

it('loads no NATS code without a broker', async () => {
  const watcher = temporaryFolder({
    'hook.mjs': `import { appendFileSync } from 'node:fs';
      export function resolve(specifier, context, next) {
        appendFileSync(new URL('imports', import.meta.url), specifier + '\\n');
        return next(specifier, context);
      }`,
    'register.mjs': "import { register } from 'node:module'; register('./hook.mjs', import.meta.url);",
  });
  const { output } = spawnCommand(['serve', '--data-dir', temporaryFolder(), '--port', '0', '--threads', '1'], {
    NODE_OPTIONS: `--import ${pathToFileURL(join(watcher, 'register.mjs'))}`,
    SALLYPORT_ADMIN_KEY: ADMIN_KEY,
    SALLYPORT_DISABLED_ENGINES: enginesOtherThan([]).join(),
  });
  const admin = new Client(await eventually(() => /listening on (\S+)/.exec(output.stdout)?.[1]), ADMIN_KEY);
  expect((await admin.get('/api/workers')).body).toEqual({ broker: null, workers: [] });
  expect((await admin.scan('a file')).body).not.toHaveProperty('worker');
  const imports = readFileSync(join(watcher, 'imports'), 'utf8');
  expect(imports).toContain('express');
  expect(imports).not.toContain('@nats-io');
});
