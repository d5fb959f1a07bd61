// Compiles our own C, one file each, from native/ to dist/native/. The package ships both.
import { spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { ROOT } from './project.js';

const IS_LINUX = process.platform === 'linux';
/** NAME.node is an addon, and a bare NAME is a program, which must exit 0 on `--version`. Either comes from NAME.c. */
const OUTPUTS = [
  'onnx.node',
  ...(IS_LINUX ? ['descriptors.node', 'time-slice.node', 'confine', 'broker', 'broker-client.node'] : []),
];

const LINKING = IS_LINUX ? '-Wl,-z,relro,-z,now' : '-Wl,-undefined,dynamic_lookup';
const FLAGS = ['-O2', '-Wall', '-D_FORTIFY_SOURCE=2', '-fstack-protector-strong', '-fPIC', LINKING];
/** A Node that is linked to a shared libuv has its headers beside the folder of its own. */
const INCLUDE = join(dirname(dirname(process.execPath)), 'include');
/** Addons use only Node-API and libuv, so that one binary fits every version of Node. */
const ADDON_FLAGS = ['-shared', `-I${INCLUDE}/node`, `-idirafter${INCLUDE}`];

const isAddon = (output) => output.endsWith('.node');
const sourceOf = (output) => join(ROOT, 'native', `${parse(output).name}.c`);
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function compile(output) {
  mkdirSync(dirname(output), { recursive: true });
  const [compiler, ...words] = (process.env.CC || 'cc').split(' ');
  const flags = [...words, ...FLAGS, ...(isAddon(output) ? ADDON_FLAGS : ['-pie'])];
  // Not written in place: a running server has it mapped.
  const partial = `${output}.${process.pid}`;
  const { status } = spawnSync(compiler, [...flags, '-o', partial, sourceOf(output)], { stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`${sourceOf(output)} did not compile. That takes a C compiler and Node's headers.`);
  renameSync(partial, output);
}

/** In another process: a binary for another C library may crash instead of throwing. */
function works(output) {
  const [command, ...flags] = isAddon(output)
    ? [process.execPath, '--eval', 'require(process.argv[1])', output]
    : [output, '--version'];
  return spawnSync(command, flags, { stdio: 'ignore' }).status === 0;
}

function compileThose(isDue) {
  for (const output of OUTPUTS.map((name) => join(ROOT, 'dist/native', name))) if (isDue(output)) compile(output);
}

/** For the build. */
export const buildNative = () => compileThose((output) => changedAt(output) < changedAt(sourceOf(output)));

/** For an install, which needs a compiler only where the package's binaries do not run. */
export const ensureNative = () => compileThose((output) => !works(output));
