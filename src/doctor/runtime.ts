// Whether this machine can run the product at all. Nothing here loads a native module into our own process.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectionLimitOf, machineMemoryMb } from '../app/settings.js';
import { PACKAGE_ROOT, VERSION } from '../base/package.js';
import { MINUTE_MS } from '../base/units.js';
import { type Finding, failed, problemsOr, type Site, warning } from './finding.js';

const MIN_MEMORY_MB = 1024;
/** Descriptors beside connections: the database, pipes, the spool, outbound requests. */
const SPARE_DESCRIPTORS = 256;

/** An ONNX model that returns its input. */
const IDENTITY_MODEL =
  '08083a2b0a100a017812017922084964656e746974791201675a090a017812040a02080162090a017912040a02080142021011';

/** A line that loads each as the product does. */
const NATIVE_MODULES = {
  'better-sqlite3': "new (await import('better-sqlite3')).default(':memory:').pragma('user_version')",
  '@litko/yara-x': "await import('@litko/yara-x')",
  'onnxruntime-node': `await (await import('./src/formats/onnx/onnx-model.js')).openOnnxModel(Buffer.from('${IDENTITY_MODEL}', 'hex'))`,
  '@pydantic/monty': "await import('@pydantic/monty')",
};

export function checkNode(): Finding[] {
  const { engines } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as {
    engines: { node: string };
  };
  const oldest = /[\d.]+/.exec(engines.node)?.[0] ?? '';
  const { platform, arch, versions } = process;
  return problemsOr(
    [
      versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0 &&
        failed(`Node ${versions.node} is too old.`, `Install Node ${oldest} or later.`),
      (platform !== 'linux' || arch !== 'x64') &&
        warning(`This is ${platform} on ${arch}, which is not supported.`, 'Run Sallyport on Linux for x64.'),
      !existsSync(join(PACKAGE_ROOT, 'dist/web/index.html')) &&
        warning('The dashboard is missing.', 'Install Sallyport again, or in a checkout run `npm run build`.'),
    ],
    `Sallyport ${VERSION} on Node ${versions.node}, ${platform} ${arch}.`,
  );
}

/** In a process of its own, since a module built for another Node can crash whoever loads it. */
function loadProblem([name, load]: [string, string]): Finding | undefined {
  const script = `try { ${load}; process.exit(0); }
                  catch (error) { console.log(error.message); process.exit(1); }`;
  const { status, signal, stdout } = spawnSync(process.execPath, ['--input-type=module', '--eval', script], {
    // Where our code resolves them from: an installed package has some only in dist/node_modules.
    cwd: join(PACKAGE_ROOT, 'dist'),
    env: { ...process.env, ORT_DISABLE_TELEMETRY: '1' },
    encoding: 'utf8',
    timeout: MINUTE_MS,
  });
  if (status === 0) return undefined;
  const reason = stdout?.replace(/\s+/g, ' ').trim().slice(0, 300) || `its process ended with ${signal ?? status}`;
  return failed(`${name} does not load: ${reason}`, 'Install Sallyport again, with the Node that will run it.');
}

export function checkNativeModules(): Finding[] {
  return problemsOr(Object.entries(NATIVE_MODULES).map(loadProblem), `${Object.keys(NATIVE_MODULES).join(', ')} load.`);
}

function descriptorLimitOf(pid: number): number {
  const path = `/proc/${pid}/limits`;
  const limit = existsSync(path) ? /^Max open files +(\d+)/m.exec(readFileSync(path, 'utf8'))?.[1] : undefined;
  return limit ? Number(limit) : Infinity;
}

export function checkResources({ settings, server }: Site): Finding[] {
  const { threads, hostMemoryMb } = settings;
  const maxConnections = server?.maxConnections ?? connectionLimitOf(settings);
  const descriptors = descriptorLimitOf(server?.pid ?? process.pid);
  return problemsOr(
    [
      machineMemoryMb < MIN_MEMORY_MB &&
        warning(`There are only ${machineMemoryMb} MB of memory.`, 'Give it more: see Sizing in docs/operations.md.'),
      hostMemoryMb > machineMemoryMb &&
        warning(
          `hostMemoryMb is above the machine's ${machineMemoryMb} MB, so a runaway scan can take the server down.`,
          'Lower hostMemoryMb.',
        ),
      descriptors < maxConnections + SPARE_DESCRIPTORS &&
        warning(
          `The limit of ${descriptors} open files is too low for ${maxConnections} connections.`,
          `Raise it (LimitNOFILE in systemd, or ulimit -n) to ${maxConnections + SPARE_DESCRIPTORS}, or lower maxConnections.`,
        ),
    ],
    `${machineMemoryMb} MB of memory for ${threads} scan ${threads === 1 ? 'thread' : 'threads'}.`,
  );
}
