import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { loadSettings, SCANNER_SETTINGS, SERVER_SETTINGS } from '../../src/app/settings.js';
import { temporaryFolder } from '../support/temporary.js';

const withConfig = (content: string | Buffer) => temporaryFolder({ 'config.json': content });

it('takes a flag, else a variable, else the config file', () => {
  const dataDir = withConfig(JSON.stringify({ port: 1, threads: 1, queueLimit: 1 }));
  const env = { SALLYPORT_PORT: '2', SALLYPORT_THREADS: '2', SALLYPORT_OUTBOUND_ALLOW: '127.0.0.0/8, ::1' };
  expect(loadSettings({ dataDir, port: '3' }, env)).toMatchObject({
    port: 3,
    threads: 2,
    queueLimit: 1,
    host: '127.0.0.1',
    outboundAllow: ['127.0.0.0/8', '::1'],
  });
});

it.each(['utf8', 'utf16le'] as const)('reads a config file saved as %s with a byte order mark', (encoding) => {
  expect(loadSettings({ dataDir: withConfig(Buffer.from('\ufeff{\r\n"port": 9}', encoding)) }, {}).port).toBe(9);
});

it('names where a bad setting came from', () => {
  const dataDir = temporaryFolder();
  expect(() => loadSettings({ dataDir, port: 'eighty' }, {})).toThrow(/--port.*whole number/);
  expect(() => loadSettings({ dataDir }, { SALLYPORT_OUTBOUND_ALLOW: 'localhost' })).toThrow(
    /SALLYPORT_OUTBOUND_ALLOW.*CIDR/,
  );
  expect(() => loadSettings({ dataDir: withConfig('{"prot": 1}') }, {})).toThrow(/config.json.*prot/);
});

it('does not quote a broken config file, which may hold the admin key', () => {
  const load = () => loadSettings({ dataDir: withConfig('{"adminKey": hunter2hunter2}') }, {});
  expect(load).toThrow(/not a JSON object/);
  expect(load).not.toThrow(/hunter2/);
});

it('has every setting in the manual', () => {
  const manual = readFileSync('docs/settings.md', 'utf8');
  expect(
    Object.keys({ ...SCANNER_SETTINGS, ...SERVER_SETTINGS }).filter((name) => !manual.includes(`\`${name}\``)),
  ).toEqual([]);
});
