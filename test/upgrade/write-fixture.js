// `node test/upgrade/write-fixture.js CHECKOUT`: has a built checkout of a release fill a site, and saves as
// VERSION.tar.gz its data directory after `kill -9`, its backup of the same moment, and what its API answered.
import { execFileSync, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** It is sealed into the site, so it cannot be a free port. No other test uses this address. */
const RECEIVER = { host: '127.20.0.1', port: 18_020 };
const OPERATOR = 'operator-key-of-the-fixture';
const LOGIN = { email: 'ada@example.test', password: 'a long enough password' };
const GIF = Buffer.from('R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw==', 'base64');
const PLUGIN = `import { defineEngine } from 'sallyport/plugin';
export default defineEngine({
  contract: 1, name: 'site', version: '1', description: "The site's own.",
  scan(item, context) {
    if (!item.bytes.includes('plugin-marker')) return;
    context.report({ rule: 'own', description: 'Marked', category: 'malware', severity: 'critical', basis: 'definite' });
  },
});`;
const ADVISORY = {
  id: 'TEST-1',
  modified: '2026-01-01T00:00:00Z',
  summary: 'Made up',
  affected: [{ package: { ecosystem: 'npm', name: 'made-up' }, versions: ['1.0.0'] }],
};
const CONTENT = {
  'site.yar': 'rule site { strings: $a = "rule-marker" condition: $a }',
  'hashes.txt': `${hash('sha256', 'listed by a feed')}\n`,
  'site.hdb': `${hash('md5', 'listed by ClamAV')}:16:Test.Listed\n`,
  'TEST-1.json': JSON.stringify(ADVISORY),
};

const checkout = resolve(process.argv[2]);
const { version, bin } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const folder = mkdtempSync(join(tmpdir(), 'sallyport-fixture-'));
const commandLine = (...args) => [join(checkout, bin.sallyport), ...args, '--data-dir', 'data'];
const sallyport = (...args) => execFileSync(process.execPath, commandLine(...args), { cwd: folder });
const receiverUrl = `http://${RECEIVER.host}:${RECEIVER.port}`;
let url;

async function until(probe) {
  while (!(await probe())) await sleep(50);
}

async function call(key, path, body, method = body ? 'POST' : 'GET') {
  const sent = body instanceof FormData ? body : JSON.stringify(body);
  const response = await fetch(`${url}/api/${path}`, {
    method,
    headers: { authorization: `Bearer ${key}` },
    body: sent,
  });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response.json();
}

function upload(key, path, content, name, fields = {}) {
  const form = new FormData();
  for (const [field, value] of Object.entries(fields)) form.set(field, value);
  form.set('file', new Blob([content]), name);
  return call(key, path, form);
}

const chain = (name, ...nodes) => ({
  name,
  nodes: nodes.map(([type, config], at) => ({ id: `n${at}`, type, config })),
  edges: nodes.slice(1).map((_, at) => ({ from: `n${at}`, to: `n${at + 1}` })),
});

async function hookedKey(admin, path) {
  const webhook = {
    url: receiverUrl + path,
    authType: 'Bearer Token',
    credential: 'sealed',
    headers: { 'X-Site': 'a' },
  };
  const { id } = await call(admin, 'profiles', { name: 'Hooked', webhook });
  return { profileId: id, key: (await call(admin, 'keys', { name: 'Gateway', profileId: id })).apiKey };
}

/** An account with a record of every kind, and no work under way. */
async function settledAccount() {
  await call(OPERATOR, 'plans/branch', { maxScans: 777 }, 'PUT');
  const { apiKey: admin } = await call(OPERATOR, 'accounts', { name: 'Größe 😀', plan: 'branch' });
  const make = (path, fields) => call(admin, path, { name: path, ...fields });
  await make('roles', { permissions: ['scan:Read'] });
  await call(admin, 'users', { ...LOGIN, role: 'viewer' });
  const revoked = await make('keys');
  await fetch(`${url}/api/keys/${revoked.id}`, { method: 'DELETE', headers: { authorization: `Bearer ${admin}` } });
  await call(admin, 'blocked-ips', { ip: '192.0.2.0/24', reason: 'An example' });
  await call(admin, 'allowed-hashes', { hash: hash('sha256', 'allowed plugin-marker'), reason: 'Ours' });
  await make('profiles', { allowedTypes: ['pdf'], mutedRules: ['site'], onIncomplete: 'block' });
  const hooked = await hookedKey(admin, '/hooks/t0ken');
  const scans = [];
  for (const text of ['harmless', 'rule-marker', 'plugin-marker'])
    scans.push((await upload(hooked.key, 'scan', text, `Résumé ${text}.txt`)).scanId);
  scans.push((await call(hooked.key, 'scan/payload', { payload: 'What time is it?' })).scanId);

  const directory = await make('directories');
  await make('services', { actions: [] });
  const pump = await call(admin, 'entities', { name: 'pump', tags: ['north'], directoryId: directory.id });
  const valve = await call(admin, 'entities', { name: 'valve', metadata: { floor: 2 } });
  await make('fanouts', { tags: ['all'], entities: ['pump', 'valve'] });
  await call(pump.apiKey, 'entities/messages', [
    { msg_type: 'heartbeat', data: { mem_free: 1, mem_total: 2, disk_free: 3, disk_size: 4 } },
    { msg_type: 'state_new', data: { open: true } },
    { msg_type: 'publish', data: { bar: 2.5 } },
    { msg_type: 'publish', data: 'waiting', dest: 'valve' },
  ]);
  const send = async (content, name, fields = { dest: 'valve' }) => {
    const { transfer_id: id } = await upload(pump.apiKey, 'entities/files', content, name, fields);
    await until(async () => (await call(pump.apiKey, `entities/files/${id}`)).status !== 'pending');
    return id;
  };
  const files = {
    sent: await send('firmware', 'firmware.txt'),
    held: await send('held plugin-marker', 'held.txt'),
    clip: await send(GIF, 'clip.gif', { kind: 'clip' }),
  };

  await make('configurations', { values: { factor: 2 } });
  await make('functions', { code: 'steps["n0"] + 1' });
  const sum = ['transform', { expression: 'config.configurations.factor * 20' }];
  const workflow = await call(admin, 'workflows', chain('Sum', sum, ['python', { function: 'functions' }]));
  await make('subscriptions', { workflowId: workflow.id, event: { type: 'message', tags: ['sum'] } });
  const { runId } = await call(admin, `workflows/${workflow.id}/run?wait=true`, {});

  const paths = [
    ...['account', 'account/history', 'audit-log', 'profiles', 'keys', 'roles', 'users', 'blocked-ips'],
    ...['allowed-hashes', 'entities', 'directories', 'services', 'fanouts', 'files', 'alerts', 'workflows'],
    ...['configurations', 'functions', 'subscriptions', 'content', `runs/${runId}`, `workflows/${workflow.id}`],
    ...['status-table', 'messages', 'heartbeats'].map((part) => `entities/${pump.id}/${part}`),
    ...scans.map((id) => `scan/${id}`),
    `profiles/${hooked.profileId}/deliveries`,
  ];
  const answers = {};
  for (const path of paths) answers[path] = await call(admin, path);
  return { admin, hooked, revoked: revoked.apiKey, valve: valve.apiKey, files, workflowId: workflow.id, answers };
}

/** An account in the midst of a run, scans, a transfer and webhooks. `freezeScanner` keeps the scans pending. */
async function busyAccount(heldRequests, freezeScanner) {
  const { apiKey: admin } = await call(OPERATOR, 'accounts', { name: 'Busy', plan: 'appliance' });
  await call(admin, 'vault', { name: 'token', value: 'from the vault' });
  const connector = await call(admin, 'connectors', { name: 'desk', type: 'http', config: { baseUrl: receiverUrl } });
  await call(admin, 'connections', {
    name: 'desk',
    connectorId: connector.id,
    credentials: { token: { vault: 'token' } },
  });
  const steps = [
    ['delay', { ms: 240_000 }],
    ['http.request', { connection: 'desk', url: '/desk' }],
  ];
  const workflow = await call(admin, 'workflows', chain('Later', ['transform', { expression: '1' }], ...steps));
  const { runId } = await call(admin, `workflows/${workflow.id}/run`, {});
  const { apiKey: device } = await call(admin, 'entities', { name: 'pump' });

  const hooked = await hookedKey(admin, '/held');
  for (let count = 0; count < 10; count++) await upload(hooked.key, 'scan', `note ${count}`, 'note.txt');
  await until(() => heldRequests() === 8);
  freezeScanner();
  const { scanId } = await upload(admin, 'scan?defer=true', 'deferred rule-marker', 'deferred.txt');
  const transfer = await upload(device, 'entities/files', 'unscanned', 'unscanned.txt', { dest: 'pump' });
  return { admin, device, runId, scanId, transferId: transfer.transfer_id, profileId: hooked.profileId };
}

mkdirSync(join(folder, 'data/plugins'), { recursive: true });
writeFileSync(join(folder, 'data/plugins/site.mjs'), PLUGIN);
writeFileSync(join(folder, 'data/config.json'), JSON.stringify({ region: 'north', outboundAllow: [RECEIVER.host] }));
sallyport('content', 'keygen', 'signer');
sallyport('content', 'trust', 'signer.pub');

let heldCount = 0;
const receiver = createServer((request, response) => (request.url === '/held' ? heldCount++ : response.end()));
await once(receiver.listen(RECEIVER), 'listening');
const server = spawn(process.execPath, commandLine('serve', '--port', '0', '--threads', '1'), {
  cwd: folder,
  // The models only make it slower.
  env: {
    ...process.env,
    SALLYPORT_ADMIN_KEY: OPERATOR,
    SALLYPORT_DISABLED_ENGINES: 'prompt-injection,obfuscation-model',
  },
  stdio: ['ignore', 'pipe', 'ignore'],
});
const signalChildren = (signal) => {
  const children = readFileSync(`/proc/${server.pid}/task/${server.pid}/children`, 'utf8');
  for (const pid of children.match(/\d+/g) ?? []) process.kill(Number(pid), signal);
};
const exited = once(server, 'exit');
try {
  server.stdout.on('data', (text) => (url ??= /listening on (\S+)/.exec(text)?.[1]));
  await until(() => url);
  for (const [name, text] of Object.entries(CONTENT)) await upload(OPERATOR, 'content', text, name);
  const settled = await settledAccount();
  const busy = await busyAccount(
    () => heldCount,
    () => signalChildren('SIGSTOP'),
  );
  server.kill('SIGSTOP');
  const site = { writtenAt: Date.now(), receiver: RECEIVER, operator: OPERATOR, login: LOGIN, settled, busy };
  writeFileSync(join(folder, 'site.json'), JSON.stringify(site));
  sallyport('backup', 'backup');
} finally {
  signalChildren('SIGKILL');
  server.kill('SIGKILL');
  receiver.close().closeAllConnections();
}
await exited;
const archive = join(import.meta.dirname, `${version}.tar.gz`);
const packed = ['--exclude=control.sock', '--owner=0', '--group=0', 'data', 'backup', 'site.json'];
execFileSync('tar', ['-czf', archive, '-C', folder, ...packed]);
rmSync(folder, { recursive: true });
console.log(archive);
