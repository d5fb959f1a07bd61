// Node-RED as the peer: installed into .cache on first use, and started on loopback with a flow for each expression.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PACKAGE_ROOT } from '../../src/base/package.js';

export const NODE_RED_VERSION = '4.1.18';
export const nodeRedPath = (flow: number): string => `/run/${flow}`;

const INSTALL_FOLDER = join(PACKAGE_ROOT, '.cache/node-red');
const ENTRY = join(INSTALL_FOLDER, 'node_modules/node-red/red.js');

const SETTINGS = {
  uiHost: '127.0.0.1',
  uiPort: 0,
  flowFile: 'flows.json',
  disableEditor: true,
  credentialSecret: false,
  telemetry: { enabled: false, updateNotification: false },
};

export interface Peer {
  readonly port: number;
  readonly pid: number;
  stop(): Promise<unknown>;
}

/** HTTP in, one JSONata step over `payload`, and the reply. */
function flowOf(expression: string, flow: number): object[] {
  const rules = [{ t: 'set', p: 'payload', pt: 'msg', to: expression, tot: 'jsonata' }];
  // A node without a position would be taken for a configuration node.
  const place = { z: `tab${flow}`, x: 0, y: 0 };
  return [
    { id: place.z, type: 'tab' },
    { id: `in${flow}`, ...place, type: 'http in', url: nodeRedPath(flow), method: 'post', wires: [[`change${flow}`]] },
    { id: `change${flow}`, ...place, type: 'change', rules, wires: [[`out${flow}`]] },
    { id: `out${flow}`, ...place, type: 'http response', wires: [] },
  ];
}

export async function startNodeRed(folder: string, expressions: readonly string[]): Promise<Peer> {
  if (!existsSync(ENTRY)) {
    console.log(`Installing Node-RED ${NODE_RED_VERSION} into .cache/node-red ...`);
    mkdirSync(INSTALL_FOLDER, { recursive: true });
    const flags = ['--prefix', INSTALL_FOLDER, '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, `node-red@${NODE_RED_VERSION}`], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  }
  mkdirSync(folder);
  writeFileSync(join(folder, 'flows.json'), JSON.stringify(expressions.flatMap(flowOf)));
  writeFileSync(join(folder, 'settings.js'), `module.exports = ${JSON.stringify(SETTINGS)};`);
  const child = spawn(process.execPath, [ENTRY, '--userDir', folder], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const stop = (): Promise<unknown> => {
    child.kill();
    return exited;
  };
  let port = 0;
  let hasFlows = false;
  for await (const line of createInterface({ input: child.stdout })) {
    port ||= Number(/running at http:\/\/127\.0\.0\.1:(\d+)/.exec(line)?.[1]);
    hasFlows ||= line.includes('Started flows');
    if (port && hasFlows) break;
  }
  child.stdout.resume();
  if (!port || !hasFlows) throw new Error('Node-RED did not start.');
  return { port, pid: child.pid as number, stop };
}
