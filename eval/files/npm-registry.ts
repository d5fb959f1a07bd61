// Downloads npm packages for any platform. Nothing is installed, so none of their scripts runs.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { UnpackedPackage } from './debian-archive.js';

const CACHE = resolve('.cache/npm-packages');

/** Downloads and unpacks `name@version`, or finds it in the cache. */
export function fetchNpmPackage(specifier: string): UnpackedPackage {
  const folder = join(CACHE, specifier.replaceAll('/', '+'));
  if (!existsSync(folder)) {
    const work = `${folder}.partial`;
    rmSync(work, { recursive: true, force: true });
    mkdirSync(work, { recursive: true });
    execFileSync('npm', ['pack', specifier, '--ignore-scripts', '--loglevel=error', '--pack-destination', work]);
    renameSync(join(work, readdirSync(work)[0] as string), join(work, 'package.tgz'));
    mkdirSync(join(work, 'root'));
    execFileSync('tar', ['-xzf', 'package.tgz', '-C', 'root', '--no-same-permissions'], { cwd: work });
    renameSync(work, folder);
  }
  return { archive: join(folder, 'package.tgz'), root: join(folder, 'root') };
}
