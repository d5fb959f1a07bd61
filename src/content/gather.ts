// Turns a path given to `import` into plain files: folders are walked, and gzip, tar and zip opened as streams.
import {
  appendFileSync,
  closeSync,
  createReadStream,
  createWriteStream,
  mkdirSync,
  openSync,
  readSync,
  writeFileSync,
} from 'node:fs';
import { mkdir, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { codeOf, invalid, messageOf, Refusal } from '../base/errors.js';
import { KB, MB } from '../base/units.js';
import type { SourceFile } from '../plugin/index.js';
import { bundleRefusal, isBundle } from './bundle/format.js';
import { readZip } from './zip-members.js';

export const HEAD_BYTES = 64 * KB;
export const MAX_IMPORT_FILES = 2_000_000;
export const MAX_IMPORT_UNPACKED_MB = 16 * 1024;
const MAX_ARCHIVE_DEPTH = 4;
/** Making and deleting a file each takes minutes for a large archive, so its further small members share one. */
const MAX_SEPARATE_MEMBERS = 1000;

export function readHead(path: string, length: number, position = 0): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const head = Buffer.allocUnsafe(length);
    return head.subarray(0, readSync(descriptor, head, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}

function containerType(opening: Buffer): 'bundle' | 'gzip' | 'zip' | 'tar' | undefined {
  if (isBundle(opening)) return 'bundle';
  const head = opening.toString('latin1', 0, 512);
  if (head.startsWith('\x1f\x8b')) return 'gzip';
  if (head.startsWith('PK\x03\x04')) return 'zip';
  return head.startsWith('ustar', 257) && head.includes('\0') ? 'tar' : undefined;
}

/** A member's name as a relative path that cannot leave its folder. */
const confined = (name: string): string => posix.normalize(`/${name.replaceAll('\\', '/')}`).slice(1);

export const isClutter = (name: string): boolean => /(^|\/)(\.git|__MACOSX|\.DS_Store)(\/|$)/.test(name);

/** A small member, whose head is all of it. It becomes a file of its own only when its path is asked for. */
class SpooledFile implements SourceFile {
  readonly name: string;
  readonly size: number;
  readonly #path: string;
  readonly #spool: string;
  readonly #position: number;
  #isWritten = false;

  constructor(name: string, path: string, spool: string, position: number, size: number) {
    this.name = name;
    this.size = size;
    this.#path = path;
    this.#spool = spool;
    this.#position = position;
  }

  get path(): string {
    if (!this.#isWritten) {
      mkdirSync(dirname(this.#path), { recursive: true });
      writeFileSync(this.#path, this.head());
      this.#isWritten = true;
    }
    return this.#path;
  }

  head(): Buffer {
    return readHead(this.#spool, this.size, this.#position);
  }
}

class Gatherer {
  readonly files: SourceFile[] = [];
  readonly #scratch: string;
  readonly #visitedFolders = new Set<string>();
  #archives = 0;
  #unpackedBytes = 0;
  #spooledBytes = 0;

  constructor(scratch: string) {
    this.#scratch = scratch;
  }

  async add(path: string, name: string, depth: number): Promise<void> {
    const stats = await stat(path);
    if (stats.isDirectory()) return this.#addFolder(path, name);
    if (!stats.isFile()) return;
    const type = containerType(readHead(path, 512));
    if (type === 'bundle') {
      throw bundleRefusal('nested', `${name} is a signed bundle inside a folder or an archive. Import it by itself.`);
    }
    if (type) return this.#open(type, path, name, depth + 1);
    this.#take({ name, path, size: stats.size, head: () => readHead(path, Math.min(stats.size, HEAD_BYTES)) });
  }

  #take(file: SourceFile): void {
    if (this.files.length >= MAX_IMPORT_FILES) throw invalid(`An import holds at most ${MAX_IMPORT_FILES} files.`);
    this.files.push(file);
  }

  #spool(content: Buffer, name: string, path: string): void {
    const spool = join(this.#scratch, 'spool');
    appendFileSync(spool, this.#count(content));
    this.#take(new SpooledFile(name, path, spool, this.#spooledBytes, content.length));
    this.#spooledBytes += content.length;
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
    const written: string[] = [];
    const prefix = type === 'gzip' ? posix.dirname(name) : name;
    const save: Save = async (given, content) => {
      const member = confined(given);
      if (saved.has(member)) throw invalid(`${name} holds two members named ${given}.`);
      saved.add(member);
      if (written.length < MAX_SEPARATE_MEMBERS || !Buffer.isBuffer(content) || containerType(content)) {
        written.push(member);
        await this.#write(Buffer.isBuffer(content) ? [content] : content, join(folder, member));
      } else if (!isClutter(member)) {
        this.#spool(content, posix.join(prefix, member), join(folder, member));
      }
    };
    try {
      if (type === 'gzip')
        await readGzip(
          path,
          basename(name)
            .replace(/\.gz$/i, '')
            .replace(/\.tgz$/i, '.tar'),
          save,
        );
      else await (type === 'zip' ? readZip(path, HEAD_BYTES, save) : readTar(path, save));
    } catch (error) {
      throw error instanceof Refusal ? error : invalid(`${name} cannot be unpacked: ${messageOf(error)}`);
    }
    for (const member of written) {
      if (!isClutter(member)) await this.add(join(folder, member), posix.join(prefix, member), depth);
    }
  }

  #count(chunk: Buffer): Buffer {
    this.#unpackedBytes += chunk.length;
    if (this.#unpackedBytes <= MAX_IMPORT_UNPACKED_MB * MB) return chunk;
    throw invalid(`An import unpacks to at most ${MAX_IMPORT_UNPACKED_MB} MB.`);
  }

  async #write(content: Readable | Buffer[], path: string): Promise<void> {
    await mkdir(dirname(path), { recursive: true });
    const count = (chunk: Buffer): Buffer => this.#count(chunk);
    async function* counted(): AsyncGenerator<Buffer> {
      for await (const chunk of content) yield count(chunk as Buffer);
    }
    await pipeline(counted, createWriteStream(path));
  }
}

type Save = (member: string, content: Readable | Buffer) => Promise<void>;

async function readGzip(path: string, member: string, save: Save): Promise<void> {
  const gunzip = createGunzip();
  await Promise.all([pipeline(createReadStream(path), gunzip), save(member || 'content', gunzip)]);
}

async function readTar(path: string, save: Save): Promise<void> {
  const tar = extract();
  const saveAll = async (): Promise<void> => {
    for await (const entry of tar) {
      const { type, name, size = 0 } = entry.header;
      const stream = entry as unknown as Readable;
      if (type === 'file') await save(name, size <= HEAD_BYTES ? await buffer(stream) : stream);
      else entry.resume();
    }
  };
  await Promise.all([saveAll(), pipeline(createReadStream(path), tar as unknown as NodeJS.WritableStream)]);
}

/** An encryption key reads as a list of one hash, and would go on to workers, or into a bundle. */
function assertNoDataDirectory(files: readonly SourceFile[], name: string): void {
  const foldersOf = (wanted: string): string[] =>
    files.filter((file) => posix.basename(file.name) === wanted).map((file) => posix.dirname(file.name));
  const withDatabase = new Set(foldersOf('sallyport.db'));
  if (!foldersOf('encryption.key').some((folder) => withDatabase.has(folder))) return;
  throw invalid(
    `${name} holds a data directory with its encryption key, which is not content. ` +
      'A backup is read by `sallyport restore`.',
  );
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
  assertNoDataDirectory(gatherer.files, name);
  return gatherer.files;
}
