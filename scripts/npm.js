import { spawnSync } from 'node:child_process';

// npm hands its flags to scripts as variables, so those of `npm install -g` or `npm pack --dry-run` would reach ours.
const OWN_SETTINGS = ['--global=false', '--location=project', '--dry-run=false', '--json=false'];

/**
 * Runs npm in a folder, and throws if it fails. It prints to standard error, since a caller may be reading ours;
 * with `isQuiet`, only when it fails.
 */
export function npm(folder, [command, ...flags], variables = {}, { isQuiet = false } = {}) {
  const { status, error, stdout, stderr } = spawnSync('npm', [command, ...OWN_SETTINGS, ...flags], {
    cwd: folder,
    env: { ...process.env, ...variables },
    stdio: isQuiet ? ['ignore', 'pipe', 'pipe'] : ['ignore', 2, 2],
    maxBuffer: Infinity,
    shell: process.platform === 'win32',
  });
  if (status === 0) return;
  if (isQuiet) console.error(`${stdout ?? ''}${stderr ?? ''}`);
  throw new Error(`npm ${command} failed in ${folder}.`, { cause: error });
}
