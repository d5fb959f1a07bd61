// Chooses the Node that a bundle carries: one that still gets security fixes.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasMicromamba, installNode } from './conda.js';
import { systemNeeds } from './elf.js';

/** From Node's release schedule. */
const END_OF_LIFE = { 22: '2027-04-30', 24: '2028-04-30' };

const PREFERRED = 24;

/** Where the archives of nodejs.org and the packages made from them keep the licence, beneath Node's prefix. */
const LICENCES = ['LICENSE', 'share/doc/node/LICENSE', 'share/doc/nodejs/LICENSE'];

export const isSupported = (version, now = Date.now()) => now < Date.parse(END_OF_LIFE[parseInt(version, 10)]);

function requireSupported(version) {
  if (!isSupported(version)) throw new Error(`Node ${version} is not among those that get security fixes.`);
}

function runningNode() {
  const { execPath: path, versions } = process;
  requireSupported(versions.node);
  systemNeeds([path]);
  const prefix = dirname(dirname(path));
  const licence = LICENCES.map((name) => join(prefix, name)).find((name) => existsSync(name));
  if (!licence) throw new Error(`Node's LICENSE is not under ${prefix}.`);
  return { path, version: versions.node, licence, libraries: [], packages: [] };
}

/** The running Node if it will do, or else conda-forge's, installed into `scratch`. */
export function chooseRuntime(scratch) {
  try {
    return runningNode();
  } catch (cause) {
    const ways = `Build under Node ${PREFERRED} from nodejs.org, or put micromamba on the PATH to take conda-forge's.`;
    if (!hasMicromamba()) throw new Error(`${cause.message} ${ways}`, { cause });
    requireSupported(PREFERRED);
    console.error(`${cause.message} Taking Node ${PREFERRED} from conda-forge instead.`);
    return installNode(join(scratch, 'node'), PREFERRED);
  }
}
