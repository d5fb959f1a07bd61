// Turns a path given to `import` into plain files: folders are walked, and gzip, tar and zip opened as streams.
import { closeSync, createReadStream, createWriteStream, openSync, readSync } from 'node:fs';
import { mkdir, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import yauzl from 'yauzl';
import { codeOf, invalid, messageOf, Refusal } from '../base/errors.js';
import { KB, MB } from '../base/units.js';
import type { SourceFile } from '../plugin/index.js';

const HEAD_BYTES = 64 * KB;
export const MAX_IMPORT_FILES = 2_000_000;
export const MAX_IMPORT_UNPACKED_MB = 16 * 1024;
const MAX_ARCHIVE_DEPTH = 4;

function readHead(path: string, length: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const head = Buffer.allocUnsafe(length);
    return head.subarray(0, readSync(descriptor, head, 0, length, 0));
  } finally {
    closeSync(descriptor);
  }
}

function containerType(path: string): 'gzip' | 'zip' | 'tar' | undefined {
  const head = readHead(path, 512).toString('latin1');
  if (head.startsWith('\x1f\x8b')) return 'gzip';
  if (head.startsWith('PK\x03\x04')) return 'zip';
  return head.startsWith('ustar', 257) && head.includes('\0') ? 'tar' : undefined;
}

/** A member's name as a relative path that cannot leave its folder. */
const confined = (name: string): string => posix.normalize(`/${name.replaceAll('\\', '/')}`).slice(1);

const isClutter = (name: string): boolean => /(^|\/)(\.git|__MACOSX|\.DS_Store)(\/|$)/.test(name);

class Gatherer {
  readonly files: SourceFile[] = [];
  readonly #scratch: string;
  readonly #visitedFolders = new Set<string>();
  #archives = 0;
  #unpackedBytes = 0;

  constructor(scratch: string) {
    this.#scratch = scratch;
  }

  async add(path: string, name: string, depth: number): Promise<void> {
    const stats = await stat(path);
    if (stats.isDirectory()) return this.#addFolder(path, name);
    if (!stats.isFile()) return;
    const type = containerType(path);
    if (type) return this.#open(type, path, name, depth + 1);
    if (this.files.length >= MAX_IMPORT_FILES) throw invalid(`An import holds at most ${MAX_IMPORT_FILES} files.`);
    this.files.push({ name, path, size: stats.size, head: () => readHead(path, Math.min(stats.size, HEAD_BYTES)) });
  }

  async #addFolder(path: string, name: string): Promise<void> {
    const real = await realpath(path);
    if (this.#visitedFolders.has(real)) return;
    this.#visitedFolders.add(real);
    for (const entry of (await readdir(path)).sort()) {
      if (!isClutter(entry)) await this.add(join(path, entry), posix.join(name, entry), 0);
    }
  }

  async #open(type: 'gzip' | 'zip' | 'tar', path: string, name: string, depth: number): Promise<void> {
    if (depth > MAX_ARCHIVE_DEPTH) throw invalid(`${name} is nested in more than ${MAX_ARCHIVE_DEPTH} archives.`);
    // Members keep their places beside each other, since a rule file may include its neighbour.
    const folder = join(this.#scratch, String(this.#archives++));
    const saved = new Set<string>();
    const save = async (member: string, content: Readable): Promise<void> => {
      if (saved.has(confined(member))) throw invalid(`${name} holds two members named ${member}.`);
      saved.add(confined(member));
      await this.#write(content, join(folder, confined(member)));
    };
    try {
      if (type === 'gzip')
        await readGzip(
          path,
          basename(name)
            .replace(/\.gz$/, '')
            .replace(/\.tgz$/, '.tar'),
          save,
        );
      else await (type === 'zip' ? readZip(path, save) : readTar(path, save));
    } catch (error) {
      throw error instanceof Refusal ? error : invalid(`${name} cannot be unpacked: ${messageOf(error)}`);
    }
    const prefix = type === 'gzip' ? posix.dirname(name) : name;
    for (const member of saved) {
      if (!isClutter(member)) await this.add(join(folder, member), posix.join(prefix, member), depth);
    }
  }

  async #write(content: Readable, path: string): Promise<void> {
    await mkdir(dirname(path), { recursive: true });
    const count = (chunk: Buffer): Buffer => {
      this.#unpackedBytes += chunk.length;
      if (this.#unpackedBytes <= MAX_IMPORT_UNPACKED_MB * MB) return chunk;
      throw invalid(`An import unpacks to at most ${MAX_IMPORT_UNPACKED_MB} MB.`);
    };
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of content) yield count(chunk as Buffer);
    }
    await pipeline(counted, createWriteStream(path));
  }
}

type Save = (member: string, content: Readable) => Promise<void>;

async function readGzip(path: string, member: string, save: Save): Promise<void> {
  const gunzip = createGunzip();
  await Promise.all([pipeline(createReadStream(path), gunzip), save(member || 'content', gunzip)]);
}

async function readTar(path: string, save: Save): Promise<void> {
  const tar = extract();
  const saveAll = async (): Promise<void> => {
    for await (const entry of tar) {
      if (entry.header.type === 'file') await save(entry.header.name, entry as unknown as Readable);
      else entry.resume();
    }
  };
  await Promise.all([saveAll(), pipeline(createReadStream(path), tar as unknown as NodeJS.WritableStream)]);
}

async function readZip(path: string, save: Save): Promise<void> {
  const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(path, { lazyEntries: true });
  const openEntry = promisify<yauzl.Entry, Readable>(zip.openReadStream.bind(zip));
  await new Promise<void>((resolve, reject) => {
    const take = async (entry: yauzl.Entry): Promise<void> => {
      if (!entry.fileName.endsWith('/')) await save(entry.fileName, await openEntry(entry));
      zip.readEntry();
    };
    zip.on('entry', (entry: yauzl.Entry) => void take(entry).catch(reject));
    zip.on('end', resolve).on('error', reject).readEntry();
  }).finally(() => zip.close());
}

/** The files under `path`, whose own name is `name`. What had to be unpacked lies in `scratch`. */
export async function gather(path: string, name: string, scratch: string): Promise<SourceFile[]> {
  const gatherer = new Gatherer(scratch);
  try {
    await gatherer.add(path, name, 0);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw invalid(`${(error as NodeJS.ErrnoException).path} does not exist.`);
  }
  return gatherer.files;
}
