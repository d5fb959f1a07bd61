import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { memoryMb } from '../../bench/appliance.js';
import { ordinaryFiles } from '../../bench/scan/corpus.js';
import { testDataPath } from '../../bench/test-data.js';
import { MB } from '../../src/base/units.js';
import { puppetDataDir } from '../support/puppet.js';
import { ADMIN_KEY, runCommand, serverProcess, testServer } from '../support/server.js';
import { atEnd, temporaryFolder } from '../support/temporary.js';

const run = promisify(execFile);

it('allows a thousand ordinary system files, with every engine and a real rule set', async () => {
  const dataDir = temporaryFolder();
  expect(
    (await runCommand(['import', '--data-dir', dataDir, testDataPath('data/yara/reversinglabs.tar.gz')])).code,
  ).toBe(0);
  const { code, stdout } = await runCommand(['scan', '--json', '--data-dir', dataDir, ...ordinaryFiles(1000)]);
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const flagged = results.filter(({ safetyScore }) => safetyScore.recommendedAction !== 'Allow');
  expect(
    flagged.map(({ path, safetyScore }) => `${path}: ${safetyScore.threatSummary} ${safetyScore.coverageNote}`),
  ).toEqual([]);
  expect([results.length, code]).toEqual([1000, 0]);
});

it('streams uploads: ten of 100 MB at once add under 150 MB to the server process', async () => {
  const { admin, url, child } = await serverProcess({ dataDir: puppetDataDir(), engines: [] });
  const path = join(temporaryFolder({ large: randomBytes(100 * MB) }), 'large');
  await admin.scan('loads the engines');
  const before = memoryMb(child.pid!);
  const upload = () =>
    run('curl', [
      '-sS',
      '--noproxy',
      '*',
      '-H',
      `Authorization: Bearer ${ADMIN_KEY}`,
      '-F',
      `file=@${path}`,
      `${url}/api/scan?wait=true`,
    ]);
  const answers = await Promise.all(Array.from({ length: 10 }, upload));
  expect(answers.map(({ stdout }) => JSON.parse(stdout).size)).toEqual(Array(10).fill(100 * MB));
  const added = memoryMb(child.pid!, 'VmHWM') - before;
  console.log(`Ten uploads of 100 MB added ${added.toFixed(0)} MB at the peak.`);
  expect(added).toBeLessThan(150);
});

it("delivers a webhook over TLS only once the site's own authority is trusted", async () => {
  const folder = temporaryFolder();
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const subject = ['-subj', '/CN=receiver', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject]);
  const receiver = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_request, response) =>
    response.end(),
  );
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => receiver.close().closeAllConnections());
  const webhook = { url: `https://127.0.0.1:${(receiver.address() as AddressInfo).port}/` };

  const deliver = async (outboundCa?: string) => {
    const { admin } = await testServer({ engines: [], settings: { outboundAllow: ['127.0.0.1'], outboundCa } });
    const { id } = await admin.create('/api/profiles', { name: 'TLS', webhook });
    return (await admin.post(`/api/profiles/${id}/test-webhook`)).body;
  };
  expect(await deliver()).toMatchObject({ status: 'failed', error: expect.stringContaining('certificate') });
  expect(await deliver(cert)).toMatchObject({ status: 'delivered' });
});
