import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { newPair } from '../support/certificates.js';
import { eventually } from '../support/client.js';
import { EICAR } from '../support/eicar.js';
import { freePort } from '../support/ports.js';
import { testServer } from '../support/server.js';
import { atEnd, temporaryFolder, writeFiles } from '../support/temporary.js';

const FORGERY = 'a\\| act=Allow\n<13>1 - forged - - - - é.com';

/** It writes each message as the fields that it has parsed. */
function rsyslog(input: string) {
  const folder = temporaryFolder();
  const [config, output, pidFile] = ['conf', 'out', 'pid'].map((name) => join(folder, name)) as [
    string,
    string,
    string,
  ];
  writeFiles(folder, {
    conf: `${input}
      template(name="t" type="string" string="%protocol-version% %syslogfacility-text%.%syslogseverity-text% %app-name% %msgid% %msg%\\n")
      if $inputname != "rsyslogd" then action(type="omfile" file="${output}" template="t")`,
  });
  const lines = () => (existsSync(output) ? readFileSync(output, 'utf8').split('\n').slice(0, -1) : []);
  const start = async () => {
    rmSync(pidFile, { force: true });
    const child = spawn('/usr/sbin/rsyslogd', ['-n', '-f', config, '-i', pidFile], { stdio: 'ignore' });
    const exited = once(child, 'exit');
    const kill = () => child.kill('SIGKILL') && exited;
    atEnd(kill);
    await eventually(() => existsSync(pidFile));
    return { child, kill };
  };
  return { start, lines, lineWith: (text: string) => eventually(() => lines().find((line) => line.includes(text))) };
}

const tcpInput = (port: number, options = '') =>
  `module(load="imtcp" ${options}) input(type="imtcp" address="127.0.0.1" port="${port}")`;

async function serverFor(settings: Record<string, string>) {
  const server = await testServer({ settings, engines: ['signatures'] });
  const body = { payload: Buffer.from(EICAR).toString('base64'), encoding: 'base64', label: FORGERY };
  const block = async () => (await server.admin.post('/api/scan/payload', body)).body.scanId as string;
  const status = () => server.appliance.syslog.status();
  return { block, status, drained: () => eventually(() => status()?.queued === 0) };
}

it('reaches rsyslog over UDP, as JSON', async () => {
  const port = await freePort();
  const siem = rsyslog(`module(load="imudp") input(type="imudp" address="127.0.0.1" port="${port}")`);
  await siem.start();
  const { block } = await serverFor({ syslog: `udp://127.0.0.1:${port}`, syslogFormat: 'json' });
  const line = await siem.lineWith(await block());
  expect(JSON.parse(line.replace('1 local0.crit sallyport scan ', ''))).toMatchObject({ filename: FORGERY });
});

it('loses nothing over TCP when rsyslog hangs and is killed', async () => {
  const port = await freePort();
  const siem = rsyslog(tcpInput(port));
  const { child, kill } = await siem.start();
  const { block } = await serverFor({ syslog: `tcp://127.0.0.1:${port}` });
  const line = await siem.lineWith(await block());
  expect(line).toMatch(/^1 local0\.crit sallyport scan CEF:0\|Sallyport\|/);
  expect(line).toContain(' fname=a\\\\| act\\=Allow\\n<13>1 - forged - - - - é.com ');
  child.kill('SIGSTOP');
  const unread = await block();
  await kill();
  const unsent = await block();
  await siem.start();
  await Promise.all([unread, unsent].map(siem.lineWith));
  expect(siem.lines().filter((it) => !/^1 \S+ sallyport \w+ CEF:0/.test(it))).toEqual([]);
});

it("checks rsyslog's certificate, and shows its own", async () => {
  const [port, theirs, ours] = [await freePort(), newPair().files, newPair().files];
  const files = `defaultNetstreamDriverCAFile="${ours.tlsCert}" defaultNetstreamDriverCertFile="${theirs.tlsCert}"
                 defaultNetstreamDriverKeyFile="${theirs.tlsKey}"`;
  const tls = 'streamDriver.name="gtls" streamDriver.mode="1" streamDriver.authMode="x509/certvalid"';
  const siem = rsyslog(`global(${files}) ${tcpInput(port, tls)}`);
  await siem.start();
  const syslog = `tls://127.0.0.1:${port}`;
  const identity = { syslogCert: ours.tlsCert, syslogKey: ours.tlsKey };
  const trusted = await serverFor({ syslog, syslogCa: theirs.tlsCert, ...identity });
  await siem.lineWith(await trusted.block());
  await trusted.drained();
  expect(trusted.status()?.problem).toBeUndefined();

  for (const settings of [identity, { syslogCa: theirs.tlsCert }]) {
    const { block, status } = await serverFor({ syslog, ...settings });
    const scanId = await block();
    await eventually(() => status()?.problem);
    expect(status()?.queued).toBeGreaterThan(0);
    expect(siem.lines().join()).not.toContain(scanId);
  }
});
