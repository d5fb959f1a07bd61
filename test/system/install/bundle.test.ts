import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { PACKAGE_ROOT, VERSION } from '../../../src/base/package.js';
import { Client } from '../../support/client.js';
import { deadLinks } from '../../support/links.js';
import { ADMIN_KEY } from '../../support/server.js';
import { temporaryFolder } from '../../support/temporary.js';
import { expectWorkingAppliance, QUICK_COMPILER, run, runWorkflow, serve, userEnvironment } from './installed.js';
import { inNamespaceOf, observed, tunnelTo } from './observed-network.js';

const NAME = `sallyport-${VERSION}-linux-x64`;
const release = temporaryFolder();
const root = join(temporaryFolder({ 'with space/.keep': '' }), 'with space', NAME);
const node = join(root, 'runtime/node');
const unit = readFileSync(join(PACKAGE_ROOT, 'deploy/sallyport.service'), 'utf8');
const read = (path: string) => readFileSync(join(root, path), 'utf8');
const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));

/** Holds what the launcher needs, and a link to it. No Node. */
const PATH = temporaryFolder();

/** Only what `docker build` would be sent, so that the Dockerfile's build is known to have its inputs. */
function dockerContext() {
  const context = temporaryFolder();
  for (const [, entry] of readFileSync(join(PACKAGE_ROOT, '.dockerignore'), 'utf8').matchAll(/^!(.+)$/gm)) {
    cpSync(join(PACKAGE_ROOT, entry!), join(context, entry!), { recursive: true });
  }
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(context, 'node_modules'));
  return context;
}

beforeAll(async () => {
  const env = { ...userEnvironment(), ...QUICK_COMPILER };
  await run('npm', ['run', 'bundle', '--', release], { cwd: dockerContext(), env });
  await run('tar', ['-xzf', join(release, `${NAME}.tar.gz`), '-C', join(root, '..')]);
  symlinkSync('/usr/bin/readlink', join(PATH, 'readlink'));
  symlinkSync(join(root, 'bin/sallyport'), join(PATH, 'sallyport'));
}, 600_000);

describe('the archive', () => {
  const files = () =>
    read('SHA256SUMS')
      .trim()
      .split('\n')
      .map((line) => line.slice(66));

  it('has a checksum, and one for each file in it', async () => {
    const { stdout } = await run('sha256sum', ['--check', `${NAME}.tar.gz.sha256`], { cwd: release });
    expect(stdout).toBe(`${NAME}.tar.gz: OK\n`);
    await run('sha256sum', ['--check', '--quiet', 'SHA256SUMS'], { cwd: root });
    const unpacked = readdirSync(root, { recursive: true, withFileTypes: true }).filter(
      (entry) => !entry.isDirectory(),
    );
    expect(unpacked.length).toBe(files().length + 1);
  });

  it("passes the doctor's checks of an install", async () => {
    const doctor = ['doctor', '--data-dir', temporaryFolder()];
    const { stdout } = await run(join(PATH, 'sallyport'), doctor, { env: { PATH, SALLYPORT_PORT: '0' } }).catch(
      (error) => error,
    );
    expect(stdout).toMatch(/^ok +modules /m);
    expect(stdout).not.toContain('FAIL');
  });

  it('carries a supported Node whichever built it, and names it', async () => {
    const version = (await run(node, ['--print', 'process.versions.node'])).stdout.trim();
    expect(version).toMatch(/^2[24]\./);
    expect(read('README.txt')).toContain(`Node ${version}`);
    expect(read('sbom.cdx.json')).toContain(`pkg:generic/node@${version}`);
  });

  it('lists the libraries that Node loads from it, and gives their terms', async () => {
    const report = 'JSON.stringify([process.report.getReport().sharedObjects, process.versions])';
    const [loaded, versions] = JSON.parse((await run(node, ['--print', report], { env: {} })).stdout);
    const carried = loaded.filter((path: string) => !/^(linux-vdso|(\/usr)?\/lib(64)?\/)/.test(path));
    expect(carried.map((path: string) => relative(root, path)).sort()).toEqual(
      files().filter((path) => path.startsWith('lib/')),
    );

    const has = (library: string) => files().includes(`lib/${library}`);
    const [sbom, notices] = [read('sbom.cdx.json'), read('THIRD-PARTY-LICENSES.txt')];
    expect(sbom.includes(`pkg:conda/openssl@${versions.openssl}?`)).toBe(has('libcrypto.so.3'));
    expect(sbom.includes('pkg:conda/libstdcxx@')).toBe(has('libstdc++.so.6'));
    expect(/GCC RUNTIME LIBRARY EXCEPTION.+Version 3, 29 June 2007/s.test(notices)).toBe(has('libstdc++.so.6'));
    expect(read('README.txt').includes('GLIBCXX')).toBe(!has('libstdc++.so.6'));
  });

  it("has an OpenSSL that looks for its configuration, providers and certificates only in root's folders", async () => {
    const script = `tls.createSecureContext(); try { crypto.setEngine('absent') } catch {}`;
    const flags = ['--use-openssl-ca', '--openssl-legacy-provider', '--eval', script];
    const { stderr } = await run('/usr/bin/strace', ['-f', '-s4096', '-e', 'trace=file', node, ...flags], {
      env: {},
    }).catch((error) => error);
    const paths = [...stderr.matchAll(/"(\/.+?)"/g)].map(([, path]) => path);
    expect(paths).toContain('/etc/ssl/openssl.cnf');
    const isSafe = (path: string) => path.startsWith(root) || /^\/(etc|usr|lib|lib64|proc|sys|dev)(\/|$)/.test(path);
    expect(paths.filter((path) => !isSafe(path) && path !== process.cwd())).toEqual([]);
  });

  it("trusts the public certificate authorities, and a site's own only when told to", async () => {
    const cwd = temporaryFolder();
    const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem';
    await run('openssl', request.split(' '), { cwd });
    const script = `const [key, cert] = ['key.pem', 'cert.pem'].map((name) => fs.readFileSync(name));
      const server = tls.createServer({ key, cert }).listen(0, '127.0.0.1', () => {
        const to = { host: '127.0.0.1', port: server.address().port, servername: 'localhost' };
        const end = (error) => (console.log(error?.code ?? 'trusted'), process.exit());
        tls.connect(to, end).on('error', end);
      });`;
    const output = async (code: string, env = {}) => (await run(node, ['--eval', code], { cwd, env })).stdout.trim();
    expect(await output(script)).toBe('DEPTH_ZERO_SELF_SIGNED_CERT');
    expect(await output(script, { NODE_EXTRA_CA_CERTS: 'cert.pem' })).toBe('trusted');
    expect(
      await output('for (const pem of tls.getCACertificates()) console.log(new crypto.X509Certificate(pem).subject)'),
    ).toContain('CN=ISRG Root X1');
  });

  it('is not made with neither a supported Node nor micromamba, and the error names both', async () => {
    const old = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'20.20.2'})`;
    const bundle = ['--import', old, join(PACKAGE_ROOT, 'scripts/bundle/main.js'), temporaryFolder()];
    await expect(run(process.execPath, bundle, { env: { PATH } })).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^No bundle was made: Node 20.20.2 .*Node 24 from nodejs.org.*micromamba/),
    });
  });

  it('has a manual with no dead link', () => {
    const app = join(root, 'app');
    expect(deadLinks(app, readdirSync(app, { recursive: true, encoding: 'utf8' }))).toEqual([]);
  });

  it('says which glibc it needs', () => {
    expect(read('README.txt')).toMatch(/glibc 2\.\d\d or later/);
  });

  it('holds no binary of another platform, and no development tool', () => {
    const foreign = /\.(dll|dylib|exe|bare)$|(darwin|win32|android|arm64|musl)[^/]*(\/.*)?\.(node|so[.\d]*)$/;
    expect(files().filter((path) => foreign.test(path))).toEqual([]);
    // Some dependencies need declarations of types themselves.
    const tools = Object.keys(manifest.devDependencies).filter((name) => !name.startsWith('@types/'));
    expect(tools.filter((name) => existsSync(join(root, 'app/node_modules', name)))).toEqual([]);
  });

  it('lists every package in its SBOM, and gives the terms of each', () => {
    const { bomFormat, components, dependencies, metadata } = JSON.parse(read('sbom.cdx.json'));
    const names = components.map(({ name }: { name: string }) => name);
    const packages = files().flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(path)?.[1] ?? []);
    const shipped = [...new Set([...packages, ...Object.keys(manifest.dependencies), 'node', 'react'])];
    expect(bomFormat).toBe('CycloneDX');
    expect(shipped.filter((name) => !names.includes(name))).toEqual([]);

    const known = new Set([metadata.component, ...components].map((component) => component['bom-ref']));
    expect(
      dependencies.flatMap(({ ref, dependsOn }: any) => [ref, ...dependsOn]).filter((ref: string) => !known.has(ref)),
    ).toEqual([]);
    const isCopyleft = ({ licenses }: any) => /\bA?GPL(?!.* WITH GCC-exception)/.test(licenses[0].expression);
    expect(components.filter(isCopyleft)).toEqual([]);

    const notices = read('THIRD-PARTY-LICENSES.txt');
    expect(shipped.filter((name) => !notices.includes(`\n${name} `) && !notices.includes(`## ${name} `))).toEqual([]);
    for (const terms of [
      'Node.js is licensed',
      'GNU LESSER GENERAL PUBLIC LICENSE',
      'The unRAR sources',
      'SIL OPEN FONT',
    ]) {
      expect(notices.includes(terms), terms).toBe(true);
    }
  });

  it('is not made from a Node that needs the libraries of its distribution', async () => {
    const { systemNeeds } = await import('../../../scripts/bundle/elf.js');
    expect(() => systemNeeds(['/usr/bin/openssl'])).toThrow(/openssl needs libssl/);
  });
});

describe('with only loopback, and no other Node', () => {
  async function isolatedServer(variables: Record<string, string> = {}) {
    const trace = observed([join(PATH, 'sallyport')], { PATH, ...variables });
    const server = await serve(trace.commandLine, userEnvironment());
    const { port } = new URL(server.url);
    const stop = () => process.kill(trace.pid(), 'SIGTERM') && server.exited;
    return { ...server, trace, port, stop, admin: new Client(await tunnelTo(trace.pid(), port), ADMIN_KEY) };
  }

  it('scans, passes messages and runs workflows without opening a connection or looking up a name', async () => {
    const { admin, trace, stop } = await isolatedServer();
    expect(readFileSync(`/proc/${trace.pid()}/net/dev`, 'utf8').match(/\w+(?=:)/g)).toEqual(['lo']);
    await expectWorkingAppliance(admin);
    expect(await stop()).toBe(0);

    expect(trace.attempts()).toEqual([]);
    // A thread of the scan host opens these, so the trace reached it.
    expect(trace.seen(/models\/([\w-]+)\/model\.onnx"/)).toContain('prompt-injection');
    expect(trace.seen(/execve\("(.+?)"/)).toEqual(
      [join(PATH, 'readlink'), join(PATH, 'sallyport'), node, join(root, 'app/dist/native/confine')].sort(),
    );
    expect(trace.seen(/"(.+?)"/).filter((path) => path.startsWith(`${PACKAGE_ROOT}/`))).toEqual([]);
    for (const family of trace.seen(/\bsocket\((AF_\w+)/))
      expect(unit).toMatch(new RegExp(`^RestrictAddressFamilies=.*${family}\\b`, 'm'));
  });

  it('is seen to connect and look up a name when a workflow asks it to', async () => {
    const { admin, trace, port, stop } = await isolatedServer({ SALLYPORT_OUTBOUND_ALLOW: '127.0.0.0/8,::1/128' });
    const config = { url: `http://localhost:${port}/healthz` };
    expect((await runWorkflow(admin, [{ id: 'ask', type: 'http.request', config }])).status).toBe('succeeded');
    await stop();
    expect(trace.attempts()).toContainEqual(expect.stringContaining('"/etc/hosts"'));
    expect(trace.attempts()).toContainEqual(expect.stringMatching(`connect\\(.*htons\\(${port}\\)`));
  });

  it("is seen to send a datagram, as a resolver other than the C library's would", async () => {
    const script = `const socket = dgram.createSocket('udp4').on('message', () => socket.close());
      socket.bind(0, '127.0.0.1', () => socket.send('query', socket.address().port, '127.0.0.1'));`;
    const trace = observed([node, '--eval', script], {});
    await run(trace.commandLine[0]!, trace.commandLine.slice(1));
    expect(trace.attempts()).toEqual([expect.stringContaining('query')]);
  });

  it("passes the container's health check while it serves, over HTTPS too", async () => {
    const cwd = temporaryFolder();
    await run('openssl', 'req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out cert.pem'.split(' '), {
      cwd,
    });
    const [, command] = /^HEALTHCHECK[^[]+(\[.+\])/m.exec(readFileSync(join(PACKAGE_ROOT, 'Dockerfile'), 'utf8'))!;
    const check = JSON.parse(command!.replaceAll('/opt/sallyport', root));

    for (const tls of [{}, { SALLYPORT_TLS_CERT: join(cwd, 'cert.pem'), SALLYPORT_TLS_KEY: join(cwd, 'key.pem') }]) {
      const settings = { SALLYPORT_HOST: '0.0.0.0', ...tls };
      const { trace, port, dataDir, stop } = await isolatedServer(settings);
      const probe = (SALLYPORT_PORT: string) =>
        run('nsenter', [...inNamespaceOf(trace.pid()), ...check], {
          env: { ...userEnvironment(), ...settings, SALLYPORT_PORT, SALLYPORT_DATA_DIR: dataDir },
        });
      await expect(probe(port)).resolves.toMatchObject({ stderr: '' });
      await expect(probe('8080')).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining('ECONNREFUSED') });
      await stop();
    }
  });
});

describe('the systemd unit', () => {
  const path = join(
    temporaryFolder({ 'sallyport.service': unit.replaceAll('/opt/sallyport/bin', PATH) }),
    'sallyport.service',
  );

  it('is valid', async () => {
    const { stderr } = await run('systemd-analyze', ['verify', '--man=no', path]);
    expect(stderr.split('\n').filter((line) => line.includes(basename(path)))).toEqual([]);
  });

  it('has an exposure of at most 1.5 out of 10', async () => {
    const { stdout } = await run('systemd-analyze', ['security', '--offline=true', path]);
    expect(Number(/exposure level .*: ([\d.]+)/.exec(stdout)?.[1])).toBeLessThanOrEqual(1.5);
  });
});
