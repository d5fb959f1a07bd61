// Runs every test file that uses fast-check, with many more runs and a fresh seed.
// `npm run fuzz -- zip` keeps the files whose path holds "zip". SALLYPORT_FUZZ_SEED repeats a run.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { ROOT } from './project.js';

const DEFAULT_RUNS = 10_000;
const TEST_TIMEOUT_MS = 3_600_000;

process.chdir(ROOT);

const filters = process.argv.slice(2);
const files = readdirSync('test', { recursive: true })
  .filter((file) => file.endsWith('.test.ts') && !file.startsWith(`system${sep}`))
  .map((file) => join('test', file))
  .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)))
  .filter((file) => readFileSync(file, 'utf-8').includes("from 'fast-check'"));
if (files.length === 0) {
  console.error(`No property test has ${filters.join(' or ')} in its path.`);
  process.exit(2);
}

const seed = process.env.SALLYPORT_FUZZ_SEED ?? String(randomInt(2 ** 31));
const runs = process.env.SALLYPORT_FUZZ_RUNS ?? String(DEFAULT_RUNS);
console.error(`Fuzzing ${files.length} files with SALLYPORT_FUZZ_SEED=${seed} SALLYPORT_FUZZ_RUNS=${runs}`);

const { status } = spawnSync(
  process.execPath,
  ['node_modules/vitest/vitest.mjs', 'run', '--project', 'unit', `--testTimeout=${TEST_TIMEOUT_MS}`, ...files],
  { stdio: 'inherit', env: { ...process.env, SALLYPORT_FUZZ_SEED: seed, SALLYPORT_FUZZ_RUNS: runs } },
);
process.exit(status ?? 1);
