import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { nkeys } from '@nats-io/transport-node';
import { beforeAll, describe, expect, it } from 'vitest';
import { eventually } from '../support/client.js';
import { largeFile, natsServer, PATIENT, statusOf, workerProcess, workersAre } from '../support/cluster.js';
import { runCommand, serverProcess, testServer } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

const SECRET = 'hunter2-p@ss/word';
const fileOf = (content: string | Uint8Array) => join(temporaryFolder({ file: content }), 'file');

/** `connected`, or the server's reason. Either way it has shown no secret. */
async function outcomeOf(nats: string, settings: object = {}) {
  const { admin, logs, stop } = await testServer({ engines: [], settings: { nats, ...settings } });
  const broker = await eventually(async () => {
    const { broker } = await statusOf(admin);
    return (broker.connected || broker.reason) && broker;
  });
  await stop();
  expect(JSON.stringify(broker) + logs.join('')).not.toMatch(/hunter2|SU[A-Z2-7]{56}/);
  return broker.reason ?? 'connected';
}

describe('credentials', () => {
  const REFUSED = 'it refused the credentials';

  it('takes a user and password, from settings or the URL', async () => {
    const { url, port } = await natsServer({ config: `authorization { user: sally, password: "${SECRET}" }` });
    expect(await outcomeOf(url, { natsUser: 'sally', natsPassword: SECRET })).toBe('connected');
    expect(await outcomeOf(`nats://sally:${encodeURIComponent(SECRET)}@127.0.0.1:${port}`)).toBe('connected');
    expect(await outcomeOf(`nats://sally:hunter2@127.0.0.1:${port}`)).toBe(REFUSED);
    expect(await outcomeOf(url)).toBe('it asks for credentials');

    const { code, stdout, stderr } = await runCommand(['worker', '--data-dir', temporaryFolder()], {
      env: { SALLYPORT_NATS: `nats://sally:hunter2@127.0.0.1:${port}` },
    });
    expect(code).toBe(2);
    expect(stderr).toContain(`Cannot use the broker at ${url}: ${REFUSED}.`);
    expect(stdout + stderr).not.toContain('hunter2');
  });

  it('takes a token', async () => {
    const { url, port } = await natsServer({ config: `authorization { token: "${SECRET}" }` });
    expect(await outcomeOf(url, { natsToken: SECRET })).toBe('connected');
    expect(await outcomeOf(`nats://hunter2@127.0.0.1:${port}`)).toBe(REFUSED);
  });

  it('takes an NKey seed', async () => {
    const user = nkeys.createUser();
    const { url } = await natsServer({ config: `authorization { users: [{ nkey: ${user.getPublicKey()} }] }` });
    expect(await outcomeOf(url, { natsNkey: fileOf(`${Buffer.from(user.getSeed())}\r\n`) })).toBe('connected');
    expect(await outcomeOf(url, { natsNkey: fileOf(nkeys.createUser().getSeed()) })).toBe(REFUSED);
  });

  it('takes a .creds file', async () => {
    type Pair = ReturnType<typeof nkeys.createUser>;
    const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const jwt = (issuer: Pair, subject: Pair, nats: object) => {
      const claims = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
      const signed = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(claims)}`;
      return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
    };
    const unlimited = { subs: -1, data: -1, payload: -1 };
    const credsFrom = (account: Pair) => {
      const user = nkeys.createUser();
      const block = (name: string, text: unknown) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------`;
      const token = jwt(account, user, { type: 'user', ...unlimited });
      return fileOf(`${block('NATS USER JWT', token)}\n\n${block('USER NKEY SEED', Buffer.from(user.getSeed()))}`);
    };
    const [operator, system, account] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createAccount()];
    const preload = (pair: Pair, storage: object) =>
      `${pair.getPublicKey()}: ${jwt(operator, pair, { type: 'account', limits: { ...unlimited, conn: -1, ...storage } })}`;
    const { url } = await natsServer({
      config: `operator: ${jwt(operator, operator, { type: 'operator' })}
        system_account: ${system.getPublicKey()}
        resolver: MEMORY
        resolver_preload {
          ${preload(system, {})}
          ${preload(account, { disk_storage: -1, streams: -1, consumer: -1 })}
        }`,
    });
    expect(await outcomeOf(url, { natsCreds: credsFrom(account) })).toBe('connected');
    expect(await outcomeOf(url, { natsCreds: credsFrom(nkeys.createAccount()) })).toBe(REFUSED);
  });
});

describe('TLS', () => {
  const folder = temporaryFolder();
  const pem = (name: string) => join(folder, `${name}.pem`);
  const key = (name: string) => join(folder, `${name}.key`);
  const tlsBlock = (name: string, more = '') => `tls { cert_file: "${pem(name)}", key_file: "${key(name)}" ${more} }`;
  const identity = (name: string) => ({ natsCa: pem('site'), natsCert: pem(name), natsKey: key(name) });

  beforeAll(() => {
    const issue = (name: string, authority?: string, names = `DNS:${name}`) => {
      const args = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2'];
      args.push('-subj', `/CN=${name}`, '-keyout', key(name), '-out', pem(name), '-addext', `subjectAltName=${names}`);
      if (authority) args.push('-CA', pem(authority), '-CAkey', key(authority));
      execFileSync('openssl', args, { stdio: 'pipe' });
    };
    issue('site');
    issue('foreign');
    issue('broker', 'site', 'IP:127.0.0.1');
    issue('localhost', 'site');
    issue('client', 'site');
    issue('stranger', 'foreign');
  });

  it("scans on a worker with a site's CA, client certificates and a password, and shows no secret", async () => {
    const { port } = await natsServer({
      config: `${tlsBlock('broker', `, ca_file: "${pem('site')}", verify: true`)}
        authorization { user: sally, password: "${SECRET}" }`,
    });
    const url = `tls://127.0.0.1:${port}`;
    const nats = `tls://sally:${encodeURIComponent(SECRET)}@127.0.0.1:${port}`;
    const server = await serverProcess({
      engines: [],
      settings: { ...PATIENT, nats, logLevel: 'debug', ...identity('client') },
    });
    const worker = workerProcess(url, 'one', {
      args: [
        '--nats-user',
        'sally',
        '--nats-ca',
        pem('site'),
        '--nats-cert',
        pem('client'),
        '--nats-key',
        key('client'),
      ],
      env: { SALLYPORT_NATS_PASSWORD: SECRET, SALLYPORT_LOG_LEVEL: 'debug' },
    });
    await workersAre(server.admin, 'ready', 'one');
    expect((await server.admin.scan(largeFile())).body.worker).toBe('one');
    await Promise.all([server.kill('SIGTERM'), worker.kill('SIGTERM')]);
    expect(JSON.stringify([server.output, worker.output])).not.toContain('hunter2');

    expect(await outcomeOf(nats, { natsCa: pem('site') })).toBe('it asks for a client certificate');
    expect(await outcomeOf(nats, identity('stranger'))).toBe('it refused the client certificate');
    expect(await outcomeOf(nats, { ...identity('client'), natsCa: pem('foreign') })).toMatch(/^TLS failed/);
  });

  it('checks the name in the certificate', async () => {
    const { port } = await natsServer({ config: tlsBlock('localhost') });
    expect(await outcomeOf(`tls://localhost:${port}`, { natsCa: pem('site') })).toBe('connected');
    expect(await outcomeOf(`tls://127.0.0.1:${port}`, { natsCa: pem('site') })).toMatch(/does not match/);
  });

  it('never falls back to plain text, and names a broker without JetStream', async () => {
    const { url, port } = await natsServer({ jetstream: false });
    expect(await outcomeOf(`tls://127.0.0.1:${port}`)).toBe('it does not offer TLS');
    expect(await outcomeOf(url, { natsCa: pem('site') })).toBe('it does not offer TLS');
    expect(await outcomeOf(url)).toMatch(/JetStream is not enabled/);
  });
});
