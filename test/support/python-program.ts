import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/base/package.js';

/** The path of a program from PyPI, which is installed into .cache on first use. */
export function pythonProgram(name: string, program: string, packages: string[]) {
  const folder = join(PACKAGE_ROOT, '.cache', name);
  const path = join(folder, 'bin', program);
  if (!existsSync(path)) {
    execFileSync('python3', ['-m', 'venv', folder]);
    execFileSync(join(folder, 'bin/pip'), ['install', '-q', '--no-compile', ...packages]);
  }
  return path;
}
