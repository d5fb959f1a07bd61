// The server with no capabilities, behind the system call filter of the systemd unit, which also forbids namespaces.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { builtPath, PACKAGE_ROOT } from '../../src/base/package.js';
import { accessibilityFaults, openBrowser, signIn } from '../support/browser.js';
import { Client } from '../support/client.js';
import { attempt, PROBER_SOURCE } from '../support/prober.js';
import { ADMIN_KEY, enginesOtherThan, runCommand } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';
import { serve, userEnvironment } from './install/installed.js';

const UNIT = readFileSync(join(PACKAGE_ROOT, 'deploy/sallyport.service'), 'utf8');

function callsOf(name: string): string[] {
  if (!name.startsWith('@')) return [name];
  const listing = execFileSync('systemd-analyze', ['syscall-filter', name], { encoding: 'utf8' });
  return (listing.match(/(?<=^ +)[@\w-]+$/gm) ?? []).flatMap(callsOf);
}

function allowedByUnit() {
  const allowed = new Set<string>();
  for (const [, negation, names] of UNIT.matchAll(/^SystemCallFilter=(~?)(.+)$/gm)) {
    for (const call of names!.split(' ').flatMap(callsOf)) allowed[negation ? 'delete' : 'add'](call);
  }
  return [...allowed].filter((call) => !['unshare', 'setns', 'clone3'].includes(call));
}

/** Compiles a program that runs its arguments with only these calls. */
function restrictedTo(calls: string[]) {
  const rules = calls.map((call) => `#ifdef SYS_${call}\nON(SYS_${call}, SECCOMP_RET_ALLOW),\n#endif`);
  const source = `
    #include <errno.h>
    #include <linux/capability.h>
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    #define ON(call, action) BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1), BPF_STMT(BPF_RET, action)
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),\n${rules.join('\n')}
      ON(SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS), BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM)};
    int main(int count, char **words) {
      struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
      struct __user_cap_data_struct none[2] = {0};
      struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
      return syscall(SYS_capset, &header, none) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) || execv(words[1], words + 1);
    }`;
  const cwd = temporaryFolder({ 'restrict.c': source });
  execFileSync('cc', ['-o', 'restrict', 'restrict.c'], { cwd });
  return join(cwd, 'restrict');
}

async function probe(calls: string[]) {
  const listeners = [0, 1].map(() =>
    createServer((socket) => socket.destroy())
      .listen(0, '127.0.0.1')
      .unref(),
  );
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const [granted, other] = listeners.map((listener) => (listener.address() as AddressInfo).port);
  const plugins = temporaryFolder({ 'prober.mjs': PROBER_SOURCE });
  const server = await serve([restrictedTo(calls), process.execPath, builtPath('cli/sallyport.cjs')], {
    ...userEnvironment(),
    SALLYPORT_PLUGINS: join(plugins, 'prober.mjs'),
    SALLYPORT_DISABLED_ENGINES: enginesOtherThan([]).join(),
    SALLYPORT_GRANT_CONNECT: `localhost:${granted}`,
  });
  const outcomes = await attempt(
    new Client(server.url, ADMIN_KEY),
    [
      ['read', join(server.dataDir, 'encryption.key')],
      ['connect', { host: '127.0.0.1', port: other }],
      ['connect', { host: 'localhost', port: granted }],
    ],
    300_000,
  );
  return { ...server, outcomes };
}

it('confines the scanner with no privileges, under the filter of the unit', async () => {
  const { outcomes, output } = await probe(allowedByUnit());
  expect(outcomes).toEqual(['EACCES', 'EACCES', 'ok']);
  expect(output.stderr).not.toContain('confined');
});

it('says at the start, in doctor and in the dashboard that there is no Landlock', async () => {
  const { outcomes, output, url, dataDir } = await probe(allowedByUnit().filter((call) => !call.includes('landlock')));
  const notice = 'The kernel offers no Landlock';
  expect(outcomes).toEqual(['ok', 'EACCES', 'ok']);
  expect(output.stderr).toContain(notice);
  expect((await runCommand(['doctor', '--data-dir', dataDir, '--skip', 'engines'])).stdout).toContain(notice);

  const [, email, password] = /login: +(\S+)\s+Password: +(\S+)/.exec(output.stdout)!;
  const { page } = await openBrowser(url);
  await page.goto('/');
  await signIn(page, { email: email!, password: password! });
  await page.getByText(notice).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
});
