import { spawnSync } from 'node:child_process';

// npm hands its flags to scripts as variables, so those of `npm install -g` or `npm pack --dry-run` would reach ours.
const OWN_SETTINGS = ['--global=false', '--location=project', '--dry-run=false', '--json=false'];

/** Runs npm in a folder, and throws if it fails. It prints to standard error, since a caller may be reading ours. */
export function npm(folder, [command, ...flags], variables = {}) {
  const { status, error } = spawnSync('npm', [command, ...OWN_SETTINGS, ...flags], {
    cwd: folder,
    env: { ...process.env, ...variables },
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  if (status !== 0) throw new Error(`npm ${command} failed in ${folder}.`, { cause: error });
}
