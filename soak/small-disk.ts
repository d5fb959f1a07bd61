// A filesystem that can be filled without harm: a tmpfs, in a mount namespace that ends with this process.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { freemem } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../src/base/errors.js';
import { MB } from '../src/base/units.js';

const MARKER = 'SOAK_HAS_OWN_MOUNTS';
/** The first needs no privilege. The second is for root, where user namespaces are off. */
const UNSHARE_FLAGS = [['--map-root-user', '--mount'], ['--mount']];
const CHUNK = Buffer.alloc(4 * MB);

export const hasOwnMounts = (): boolean => process.env[MARKER] === '1';

/** Runs this program again in a mount namespace of its own, and resolves to its exit code. */
export async function rerunWithOwnMounts(args: readonly string[]): Promise<number> {
  let refusal = '';
  const flags = UNSHARE_FLAGS.find((candidate) => {
    const { status, stderr, error } = spawnSync('unshare', [...candidate, 'true'], { encoding: 'utf8' });
    refusal ||= error?.message ?? stderr.trim();
    return status === 0;
  });
  if (!flags) {
    throw new Error(
      `A disk can be filled only in a private mount namespace, and none could be made (${refusal}). ` +
        'Install util-linux and allow user namespaces, run as root, or choose --faults that fill no disk.',
    );
  }
  const env = { ...process.env, [MARKER]: '1' };
  const child = spawn('unshare', [...flags, process.execPath, ...args], { stdio: 'inherit', env });
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, 'exit');
  return code ?? 1;
}

export class SmallDisk {
  readonly #folder: string;
  readonly #filler: FileHandle;
  #filledBytes = 0;

  private constructor(folder: string, filler: FileHandle) {
    this.#folder = folder;
    this.#filler = filler;
  }

  static async mount(folder: string, sizeMb: number): Promise<SmallDisk> {
    if (sizeMb * MB > freemem() / 2) {
      throw new Error(`The disk needs ${sizeMb} MB of memory, over half of what is free. Lower --seconds or --pace.`);
    }
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${sizeMb}m,mode=0700`, 'soak', folder]);
    // The filler has no name, so the folder holds only what the server put there.
    const path = join(folder, 'filler');
    const filler = await open(path, 'ax');
    await rm(path);
    return new SmallDisk(folder, filler);
  }

  /** Takes all the room there is, and then gives `spareBytes` back. */
  async fill(spareBytes = 0): Promise<void> {
    try {
      for (;;) this.#filledBytes += (await this.#filler.write(CHUNK)).bytesWritten;
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC') throw error;
    }
    await this.free(spareBytes);
  }

  async free(bytes = Infinity): Promise<void> {
    this.#filledBytes = Math.max(0, this.#filledBytes - bytes);
    await this.#filler.truncate(this.#filledBytes);
  }

  async unmount(): Promise<void> {
    await this.#filler.close();
    execFileSync('umount', ['--lazy', this.#folder]);
  }
}
