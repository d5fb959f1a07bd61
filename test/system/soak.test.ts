import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PACKAGE_ROOT } from '../../src/base/package.js';
import { enginesOtherThan } from '../support/server.js';
import { temporaryFolder } from '../support/temporary.js';

function soak(args: string[], env: Record<string, string>) {
  const options = { env: { ...process.env, TMPDIR: temporaryFolder(), ...env } };
  return new Promise<{ code: unknown; output: string }>((resolve) => {
    execFile(process.execPath, [join(PACKAGE_ROOT, 'dist/soak/main.js'), ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, output: stdout + stderr }),
    );
  });
}

it('keeps every promise through kills, freezes and a full disk', async () => {
  // With few engines a restart is quick, and the time goes to faults.
  const env = { SALLYPORT_DISABLED_ENGINES: enginesOtherThan(['signatures', 'tool-calls']).join() };
  const { code, output } = await soak(['--seed', '1', '--seconds', '30', '--pace', '2'], env);
  expect(code, output).toBe(0);
  for (const sign of [
    'kill-server',
    'kill-host',
    'freeze-children',
    'freeze-all',
    'kill-on-full-disk',
    'stop-on-full-disk',
    '507 disk_full',
    'no answer',
    'CONNACK 0',
  ]) {
    expect(output).toContain(sign);
  }
  for (const origin of ['icap', 'clamd', 'litellm', 'hook', 'mcp'])
    expect(output).toMatch(new RegExp(`^${origin} .* passed`, 'm'));
  expect(output).toMatch(/^dropped +[1-9].*\nreceived +[1-9]/m);
});

it('says why, and fails, where it can have no disk of its own', async () => {
  const { code, output } = await soak([], { PATH: temporaryFolder() });
  expect([code, output]).toEqual([2, expect.stringContaining('only in a private mount namespace')]);
});
