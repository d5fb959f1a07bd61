import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { recommendedSources, selectSources } from '../../src/content/fetch/sources.js';
import { importFolder } from '../support/import-folder.js';
import { testScanner } from '../support/scanner.js';

const CLI = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
const RULE = 'rule fetched { strings: $a = "marker" condition: $a }';
const sha256 = createHash('sha256').update(RULE).digest('hex');

const requests: string[] = [];
const server = createServer((request, response) => {
  requests.push(request.url!);
  if (request.url === '/rule') response.end(RULE);
  else if (request.url === '/moved') response.writeHead(302, { location: '/rule' }).end();
  else if (request.url === '/portal') response.end('<!DOCTYPE html><p>Sign in');
  else if (request.url === '/cut')
    response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy());
  else response.writeHead(404).end();
}).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(() => void server.close());
const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

function fetchInto(root: string, flags: string[]): Promise<{ code: unknown; output: string }> {
  const env = { ...process.env, SALLYPORT_OUTBOUND_ALLOW: '127.0.0.1/32', HF_ENDPOINT: base };
  const args = [CLI, 'content', 'fetch', join(root, 'out'), '--data-dir', join(root, 'data'), ...flags];
  return new Promise((resolve) => {
    execFile(process.execPath, args, { env }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, output: out + err }),
    );
  });
}

function listing(root: string, sources: object[]): string[] {
  writeFileSync(join(root, 'sources.json'), JSON.stringify(sources.map((source) => ({ group: 'rules', ...source }))));
  return ['--sources', join(root, 'sources.json')];
}

test('what it downloads can be imported, and a pinned file is fetched once', async () => {
  const root = importFolder({});
  const flags = listing(root, [{ name: 'a.yar', url: `${base}/moved`, sha256 }]);
  expect(await fetchInto(root, flags)).toMatchObject({ code: 0 });
  const scanner = await testScanner({ engines: ['signatures'], imports: [join(root, 'out')] });
  expect((await scanner.file('a marker')).safetyScore.primaryThreat).toBe('fetched');

  requests.length = 0;
  expect(await fetchInto(root, flags)).toMatchObject({ code: 0, output: expect.stringContaining('up to date') });
  expect(requests).toEqual([]);
});

test('a failed download is named, keeps the earlier copy and does not stop the others', async () => {
  const root = importFolder({ 'out/rules/cut': 'earlier' });
  const sources = [
    { name: 'changed', url: `${base}/rule`, sha256: '0'.repeat(64) },
    { name: 'missing', url: `${base}/missing?key=private` },
    { name: 'portal', url: `${base}/portal` },
    { name: 'cut', url: `${base}/cut` },
    { name: 'good', url: `${base}/rule` },
  ];
  const { code, output } = await fetchInto(root, listing(root, sources));
  expect(code).toBe(2);
  expect(output).toMatch(/changed: failed.*SHA-256.*\n.*missing: failed.*404.*\n.*web page.*\n.*cut: failed/);
  expect(output).not.toContain('private');
  expect(readdirSync(join(root, 'out/rules'))).toEqual(['cut', 'good']);
  expect(readFileSync(join(root, 'out/rules/cut'), 'utf8')).toBe('earlier');
});

test('a name cannot leave the folder', async () => {
  const root = importFolder({});
  const result = await fetchInto(root, listing(root, [{ name: '../x', url: `${base}/rule` }]));
  expect(result).toMatchObject({ code: 2, output: expect.stringContaining('plain file name') });
});

test('the recommended models are pinned, and come from the hub that the operator names', async () => {
  expect(selectSources(recommendedSources(), ['models']).every((source) => source.sha256)).toBe(true);
  requests.length = 0;
  await fetchInto(importFolder({}), ['--only', 'EMBER2024_PDF']);
  expect(requests).toEqual([expect.stringMatching(/^\/joyce8\/.*\/resolve\/[\da-f]{40}\/EMBER2024_PDF\.model$/)]);
  expect(() => selectSources(recommendedSources(), ['nothing'])).toThrow(/advisories\/npm\.zip/);
});
